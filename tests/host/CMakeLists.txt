tachylite_test(host LINKS tachylite_host)
