#include <gtest/gtest.h>

#include <cmath>

#include "bench/report.h"
#include "bench/workloads/reference.h"

namespace tachylite::bench {
namespace {

Measurement took(std::vector<double> wall_ms, Status status = Status::right) {
  return {.status = status, .detail = "why", .wall_ms = wall_ms, .cpu_ms = std::move(wall_ms)};
}

/// One compute row for each list of measurements: ours, then two peers'.
Report report_of(const std::vector<std::vector<Measurement>>& rows) {
  Report report{{{kOurDriver, "a.json"}, {"lavapipe", "b.json"}, {"swiftshader", "c.json"}}};
  for (const std::vector<Measurement>& measurements : rows) {
    report.rows.push_back({all_rows()[report.rows.size()], measurements});
  }
  return report;
}

TEST(Report, ComparesMediansWithTheFasterPeer) {
  const Report report =
      report_of({{took({9, 1, 2}), took({4, 6, 2, 4}), took({30})}, {took({1}), took({9}), took({8})}});
  EXPECT_EQ(report.speedup(report.rows[0]), 2.0);
  EXPECT_EQ(report.speedup(report.rows[1]), 8.0);
  EXPECT_EQ(report.means().at(0).speedup, 4.0);
  EXPECT_NE(to_markdown(report, false).find("**4.00×**"), std::string::npos);
  EXPECT_NE(to_json(report).find("\"compute\": 4.0"), std::string::npos);
}

TEST(Report, GivesAWrongResultNoRatioAndItsGroupNoMean) {
  const Report report =
      report_of({{took({1}, Status::wrong), took({4}), took({4})}, {took({1}), took({2}), took({2})}});
  EXPECT_FALSE(report.speedup(report.rows[0]));
  EXPECT_FALSE(report.means().at(0).speedup);
  EXPECT_NE(to_markdown(report, false).find("stream, wrong: why"), std::string::npos);
}

TEST(Report, PassesOverPeersWithNoRightResult) {
  const Report report = report_of({{took({1}), took({2}, Status::wrong), took({5})},
                                   {took({1}), took({}, Status::failed), took({}, Status::absent)}});
  EXPECT_EQ(report.speedup(report.rows[0]), 5.0);
  EXPECT_FALSE(report.speedup(report.rows[1]));
}

TEST(Measurement, StaysWrongOnceARoundWasWrong) {
  Measurement total;
  for (const Status status : {Status::right, Status::wrong, Status::right}) total.add(took({1}, status));
  EXPECT_EQ(total.status, Status::wrong);
  EXPECT_EQ(total.wall_ms.size(), 3u);
}

TEST(Measurement, BringsAChildsErrorBack) {
  const Measurement measurement = measure_in_child(all_rows()[0], {"none", "/no/such/manifest.json"}, {}, 60);
  EXPECT_EQ(measurement.status, Status::failed);
  EXPECT_NE(measurement.detail.find("no Vulkan driver could be loaded"), std::string::npos) << measurement.detail;
}

TEST(Compare, CountsOutliersAndNans) {
  const std::vector<float> expected{1, 2, 3, 4};
  EXPECT_TRUE(compare(std::vector<float>{1, 2.25f, 3, 4}, expected, {0.25}).right);
  EXPECT_FALSE(compare(std::vector<float>{1, 2.5f, 3, 4}, expected, {0.25}).right);
  EXPECT_TRUE(compare(std::vector<float>{1, 9, 3, 4}, expected, {0, 0.25}).right);
  EXPECT_FALSE(compare(std::vector<float>{1, 9, NAN, 4}, expected, {0, 0.25}).right);
  EXPECT_FALSE(compare(std::vector<float>{1, 2, 3}, expected, {}).right);
}

TEST(Compare, LooksAtEachChannelOfAPixel) {
  const std::vector<uint32_t> expected{0x80808080};
  EXPECT_TRUE(compare_pixels(std::vector{0x827e827eu}, expected, {2}).right);
  for (const uint32_t step : {3u, 3u << 8, 3u << 16, 3u << 24}) {
    EXPECT_FALSE(compare_pixels(std::vector{expected[0] + step}, expected, {2}).right);
  }
}

TEST(Reference, CoversEachPixelOfASharedEdgeOnce) {
  reference::Framebuffer framebuffer(4, 4, 1, 8, {0, 0, 0, 1});
  const reference::ShadedVertex corners[] = {{{-1, -1, 0, 1}}, {{1, -1, 0, 1}}, {{-1, 1, 0, 1}}, {{1, 1, 0, 1}}};
  const uint32_t indices[] = {0, 1, 2, 1, 2, 3};  // One of each winding.
  framebuffer.draw(corners, indices, reference::Mode::blended, [](const auto&) { return glm::vec4(1, 0, 0, 0.2f); });
  EXPECT_EQ(framebuffer.resolve(), std::vector<uint32_t>(16, 0xff000033));
}

}  // namespace
}  // namespace tachylite::bench
