'use strict';
// Draws the profiles in #data. Whatever came from the program only ever becomes a text node.

const MAX_COMMAND_ROWS = 400;
const OPEN_PASS_SIZE = 12;
const LEAST_HEAT_RANGE = 4;
const LOW_LANE_USE = 0.5;
const RAMP = [[12, 8, 38], [84, 17, 110], [183, 52, 88], [247, 138, 14], [252, 253, 170]];
const LAYERS = {
  cost: ['Shader cost', 'operations'],
  overdraw: ['Overdraw', 'fragments'],
  bvh_steps: ['BVH steps', 'steps'],
};

/** el('td.number.faint', {title: 'x'}, children...) */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const part of parts.flat()) {
    if (part === null || part === undefined || part === false) continue;
    if (part.constructor === Object) Object.assign(node, part);
    else node.append(part);
  }
  return node;
}

const show = (id, ...parts) => document.getElementById(id).replaceChildren(...parts.filter(Boolean));
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const most = (items, of) => items.reduce((top, item) => Math.max(top, of(item)), 0);
const count = number => number.toLocaleString('en', {maximumFractionDigits: number < 100 ? 1 : 0});
const percent = share => `${(share * 100).toFixed(share < 0.1 ? 1 : 0)}%`;

function time(ns) {
  const [size, unit] = ns >= 1e9 ? [1e9, 's'] : ns >= 1e6 ? [1e6, 'ms'] : [1e3, 'µs'];
  return ns ? `${(ns / size).toFixed(ns / size < 10 ? 2 : ns / size < 100 ? 1 : 0)} ${unit}` : '';
}

function bar(text, share) {
  const cell = el('td.number.bar', text);
  cell.style.setProperty('--share', `${100 * (share || 0)}%`);
  return cell;
}

/** A title that starts with '>' is aligned right. */
function table(selector, titles, body) {
  const head = titles.map(title => title[0] === '>' ? el('th.number', title.slice(1)) : el('th', title));
  return el(selector, el('thead', el('tr', head)), body);
}

const heading = (title, note, ...controls) => el('div.heading', el('h2', title), el('span.faint', note), controls);
const placeOf = command => [command.command_buffer, command.labels].filter(Boolean).join(' > ');
const titleOf = shader => shader.pipeline ? `${shader.pipeline} (${shader.stage.replace('_', ' ')})` : shader.name;

/** Links what the file names by number, and adds up times. */
function link(profile) {
  const shaders = new Map(profile.shaders.map(shader => [shader.number, shader]));
  for (const shader of profile.shaders) {
    shader.kernels = profile.kernels.filter(kernel => kernel.shader === shader.number && kernel.calls)
        .sort((a, b) => b.busy_ns - a.busy_ns);
    shader.busy = sum(shader.kernels, kernel => kernel.busy_ns);
  }
  for (const command of profile.commands) {
    command.inner = [];
    command.busy = sum(command.busy_ns, ([, ns]) => ns);
    command.shaders = [...new Set(command.busy_ns.map(([kernel]) => shaders.get(profile.kernels[kernel].shader)))]
        .filter(Boolean);
  }
  for (const command of profile.commands.filter(each => each.pass >= 0)) {
    profile.commands[command.pass].inner.push(command);
    profile.commands[command.pass].busy += command.busy;
  }
  profile.outer = profile.commands.filter(command => command.pass < 0);
}

function showSummary(profile) {
  const tile = (title, value, note) => el('div.card.tile', el('span.faint', title), el('b', value || '0'), el('span.faint', note));
  const compiling = Object.entries(profile.compilation_ns);
  const machineCode = profile.compilation_ns['Machine code'];
  show('summary',
      el('div.tiles',
          tile('Program', profile.program, `${time(profile.duration_ns)} from the device's creation`),
          tile('Commands', time(sum(profile.outer, command => command.wall_ns)),
              `${count(sum(profile.commands, command => command.runs))} were run`),
          tile('Shaders', time(sum(profile.shaders, shader => shader.busy)), `added up over ${profile.threads} threads`),
          tile('Making pipelines', time(sum(compiling.filter(([step]) => step.startsWith('vk')), ([, ns]) => ns)),
              machineCode ? `and ${time(machineCode)} making machine code` : 'and no machine code was made')),
      profile.is_instrumented && el('p.warn', 'These shaders ran with probes, which slow them unevenly. ',
          'For true times, profile without counts or checks.'));
}

function showCommands(profile) {
  const body = el('tbody');
  const filter = el('input', {type: 'search', placeholder: 'Filter', ariaLabel: 'Filter commands', oninput: () => fill()});
  const order = el('select', {ariaLabel: 'Order', onchange: () => fill()},
      el('option', 'Slowest first'), el('option', 'As recorded'));
  const longest = most(profile.outer, command => command.wall_ns);
  const busiest = most(profile.outer, command => command.busy);
  const toggled = new Set();
  const isOpen = pass => filter.value !== '' || (pass.inner.length <= OPEN_PASS_SIZE) !== toggled.has(pass);
  const matches = command => [command.command, placeOf(command), ...command.shaders.map(titleOf)].join(' ').toLowerCase()
      .includes(filter.value.toLowerCase()) || command.inner.some(matches);
  const listed = (commands, of) => commands.filter(matches).sort((a, b) => order.selectedIndex ? 0 : of(b) - of(a));

  function row(command) {
    const isInner = command.pass >= 0;
    const name = command.is_pass ? el('b', `${isOpen(command) ? '▾' : '▸'} Render pass`) : command.command;
    const onclick = () => {
      if (!toggled.delete(command)) toggled.add(command);
      fill();
    };
    const links = command.shaders.map(shader => el('a', {href: '#shader', onclick: () => showShader(profile, shader)}, titleOf(shader)));
    return el(command.is_pass ? 'tr.clickable' : 'tr', command.is_pass && {onclick},
        el(isInner ? 'td.inner' : 'td', name, el('span.faint', command.number ? ` #${command.number}` : ' and others like it')),
        el('td', placeOf(command)), el('td', links), el('td.number', count(command.runs)),
        el('td.number', isInner ? '' : time(command.wall_ns / command.runs)),
        isInner ? el('td') : bar(time(command.wall_ns), command.wall_ns / longest),
        bar(time(command.busy), command.busy / busiest));
  }

  function fill() {
    const shown = listed(profile.outer, command => command.wall_ns).flatMap(command => {
      const inner = command.is_pass && isOpen(command) ? listed(command.inner, each => each.busy) : [];
      return [command, ...inner.filter(each => !/EndRender/.test(each.command))];
    });
    body.replaceChildren(...shown.slice(0, MAX_COMMAND_ROWS).map(row));
    if (shown.length <= MAX_COMMAND_ROWS) return;
    body.append(el('tr', el('td.faint', {colSpan: 7}, `${count(shown.length - MAX_COMMAND_ROWS)} more; use the filter`)));
  }

  fill();
  show('commands', heading('Commands', "A pass's draws run together, tile by tile, so only their shaders' time is their own.", filter, order),
      el('div.card.scroll', table('table.list', ['Command', 'Where', 'Shaders', '>Runs', '>Each', '>In all', '>In shaders'], body)));
}

function rampColour(share) {
  const position = Math.min(share, 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[low].map((part, index) => part + (RAMP[low + 1][index] - part) * (position - low));
}

function heatMap(command, layer) {
  const {width, height, scale, sums} = command.heat;
  const [title, unit] = LAYERS[layer];
  const values = sums[layer].map(total => total / (scale * scale));
  const top = Math.max(most(values, value => value), LEAST_HEAT_RANGE);
  const reading = el('output', `mean ${count(sum(values, value => value) / values.length)} ${unit}`);
  const mean = reading.value;
  const canvas = el('canvas', {width, height, role: 'img', ariaLabel: title, onmouseleave: () => { reading.value = mean; }});
  canvas.onmousemove = event => {
    const x = Math.min(Math.floor(event.offsetX / canvas.clientWidth * width), width - 1);
    const y = Math.min(Math.floor(event.offsetY / canvas.clientHeight * height), height - 1);
    reading.value = `(${x * scale}, ${y * scale}): ${count(values[y * width + x] || 0)} ${unit}`;
  };
  const image = new ImageData(width, height);
  values.forEach((value, index) => image.data.set([...rampColour(value / top), 255], index * 4));
  canvas.getContext('2d').putImageData(image, 0, 0);
  const ramp = el('span.ramp');
  ramp.style.background = `linear-gradient(90deg, ${RAMP.map(colour => `rgb(${colour})`)})`;
  const subject = `${command.is_pass ? 'Render pass' : command.command} #${command.number}`;
  return el('figure.card', el('figcaption', el('h3', title), el('span.faint', [placeOf(command), subject].filter(Boolean).join(' > '))),
      canvas, el('div.legend.faint', '0', ramp, count(top), reading));
}

const countsHint = what => el('p.note', `For ${what}, profile with `, el('code', 'tachylite run --profile DIR --counts'), '.');

function showHeat(profile) {
  const maps = profile.commands.filter(command => command.heat).sort((a, b) => b.busy - a.busy)
      .flatMap(command => Object.keys(LAYERS).filter(layer => command.heat.sums[layer]).map(layer => heatMap(command, layer)));
  const none = profile.has_counts ? el('p.note', 'No work had two dimensions.') : countsHint('heat maps');
  show('heat', heading('Heat maps', 'For each pixel or invocation, in the last run of its pass or command.'),
      maps.length ? el('div.maps', maps) : el('div.card', none));
}

/** The rows of the source pane, each with the SPIR-V words that it stands for. */
function sourceLines(shader) {
  const lines = shader.disassembly ? shader.disassembly.map(([word, text]) => ({text, words: [word]})) : [];
  const byPlace = new Map();
  const files = shader.disassembly ? [] : shader.files;
  files.forEach((file, index) => {
    lines.push({file: file.name});
    file.lines.forEach((text, line) => {
      lines.push({text, number: line + 1, words: []});
      byPlace.set(`${index + 1}:${line + 1}`, lines.at(-1));
    });
  });
  for (const [word, file, line] of shader.lines) byPlace.get(`${file}:${line}`)?.words.push(word);
  const counts = new Map(shader.counts.map(([word, subgroups, lanes, cost]) => [word, {subgroups, lanes, cost}]));
  for (const line of lines.filter(each => each.words)) {
    const counted = line.words.map(word => counts.get(word)).filter(Boolean);
    // A loop's header runs in several parts, and the line is as busy as the busiest.
    Object.assign(line, counted.reduce((a, b) => b.lanes > a.lanes ? b : a, {lanes: 0}), {cost: sum(counted, each => each.cost)});
  }
  return lines;
}

const pane = (titles, rows) => el('div.pane', {tabIndex: 0}, table('table.code', titles, el('tbody', rows)));

function scrollTo(row) {
  const holder = row?.closest('.pane');
  if (holder) holder.scrollTop = row.offsetTop - holder.clientHeight / 3;
}

function showShader(profile, shader, kernel = shader.kernels[0]) {
  for (const row of document.querySelectorAll('#shaders .list tbody tr')) row.classList.toggle('chosen', row.shader === shader);
  const lines = sourceLines(shader);
  const total = sum(lines, line => line.cost || 0);
  const top = most(lines, line => line.cost || 0);
  const lineOfWord = new Map(lines.flatMap(line => (line.words || []).map(word => [word, line])));

  const irRows = kernel.ir.split('\n').map((text, index) => {
    const line = lineOfWord.get(kernel.ir_words[index]);
    return el(line ? 'tr.clickable' : 'tr.faint', {line}, line && {onclick: () => scrollTo(choose(line).row)}, el('td', text));
  });
  function choose(line) {
    for (const each of lines) each.row.classList.toggle('chosen', each === line);
    for (const row of irRows) row.classList.toggle('chosen', row.line === line);
    return line;
  }
  const reveal = line => scrollTo(irRows.find(row => row.line === line && !row.textContent.includes('= const ')));

  for (const line of lines) {
    if (!line.words) {
      line.row = el('tr.file', el('td', {colSpan: 5}, line.file));
      continue;
    }
    const use = line.lanes / (line.subgroups * profile.subgroup_size);
    const figures = !profile.has_counts ? [] : [
      el('td.number', line.lanes ? count(line.lanes) : ''),
      el(use < LOW_LANE_USE ? 'td.number.warn' : 'td.number', line.lanes ? percent(use) : ''),
      el('td.number', line.cost ? percent(line.cost / total) : '')];
    const text = el('td.text', line.text);
    if (line.cost) text.style.setProperty('--heat', 0.45 * line.cost / top);
    line.row = el('tr.clickable', {onclick: () => reveal(choose(line))}, figures, el('td.number.faint', `${line.number || ''}`), text);
  }

  const variants = shader.kernels.length > 1 && el('select',
      {ariaLabel: 'Kernel', onchange: event => showShader(profile, shader, shader.kernels[event.target.selectedIndex])},
      shader.kernels.map((each, index) => el('option', {selected: each === kernel}, `Kernel ${index + 1}: ${time(each.busy_ns)}`)));
  const facts = list => list?.length > 0 && el('div.facts',
      list.map(([name, value, title]) => el('span', {title: title || ''}, el('span.faint', `${name.replaceAll('_', ' ')} `), count(value))));
  const assembly = (kernel.assembly ?? 'Only the busiest kernels are listed.').split('\n').map(text => el('tr', el('td', text)));
  show('shader', el('div.heading', el('h3', titleOf(shader)), el('span.faint', shader.pipeline ? shader.name : ''), variants),
      facts(kernel.statistics), facts(kernel.counters),
      profile.target !== 'host' && !kernel.counters.length &&
          el('div.facts.faint', 'For cycles, the instruction mix and cache misses, set TACHYLITE_TIMING=default.'),
      el('div.panes',
          pane([...profile.has_counts ? ['>Executions', '>Lane use', '>Cost'] : [], '', shader.disassembly ? 'SPIR-V' : 'Source'],
              lines.map(line => line.row)),
          pane(['IR'], irRows), pane(['Machine code'], assembly)),
      !profile.has_counts && countsHint('executions and lane use by line'));
  // Tables of constants come before the first instruction.
  const start = assembly.find(row => /^\t[a-z]/.test(row.textContent));
  if (start) start.closest('.pane').scrollTop = start.offsetTop - 2 * start.offsetHeight;
  const hottest = top && lines.find(line => line.cost === top);
  if (!hottest) return;
  scrollTo(choose(hottest).row);
  reveal(hottest);
}

function showShaders(profile) {
  const shaders = profile.shaders.filter(shader => shader.kernels.length).sort((a, b) => b.busy - a.busy);
  const rows = shaders.map(shader => {
    const invocations = sum(shader.kernels, kernel => kernel.invocations);
    const slots = sum(shader.counts, ([, subgroups]) => subgroups) * profile.subgroup_size;
    const onclick = () => showShader(profile, shader);
    return el('tr.clickable', {shader, onclick, tabIndex: 0, onkeydown: event => event.key === 'Enter' && onclick()},
        el('td', titleOf(shader)), el('td.faint', shader.files[0]?.name ?? ''), el('td.number', count(invocations)),
        el('td.number', `${count(shader.busy / invocations)} ns`),
        el('td.number', slots ? percent(sum(shader.counts, ([, , lanes]) => lanes) / slots) : ''),
        bar(time(shader.busy), shader.busy / shaders[0].busy));
  });
  const titles = ['Shader', 'File', '>Lanes started', '>Each', profile.has_counts ? '>Lane use' : '', '>Time'];
  show('shaders', heading('Shaders', 'With the fixed function that is compiled into them. Click a line to see its IR.'),
      el('div.card.scroll', rows.length ? table('table.list', titles, el('tbody', rows)) : el('p.note', 'None ran.')),
      rows.length && el('div.card', {id: 'shader'}));
  if (rows.length) showShader(profile, shaders[0]);
}

const profiles = JSON.parse(document.getElementById('data').textContent);
const describe = profile => `${profile.device}, subgroups of ${profile.subgroup_size}`;

function showProfile(profile) {
  for (const part of [showSummary, showCommands, showHeat, showShaders]) part(profile);
}

profiles.forEach(link);
show('device', profiles.length === 1 ? el('span.faint', describe(profiles[0])) : el('select',
    {ariaLabel: 'Device', onchange: event => showProfile(profiles[event.target.selectedIndex])},
    profiles.map((profile, index) => el('option', `${index + 1}. ${profile.program} on ${describe(profile)}`))));
showProfile(profiles[0]);
