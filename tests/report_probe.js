// Runs at the end of the report of examples/softmax.fsh, and leaves its findings in the title.
(() => {
  const failures = [];
  const expect = (what, holds) => holds || failures.push(what);
  const texts = selector => all(selector).map(element => element.textContent.trim());
  const isDark = matchMedia('(prefers-color-scheme: dark)').matches;

  // As a pointer does: at whatever is on top in the middle of the element.
  function send(type, element) {
    element.scrollIntoView({block: 'center', inline: 'center'});
    const box = element.getBoundingClientRect();
    document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)
      .dispatchEvent(new MouseEvent(type, {bubbles: true}));
  }
  const axisIn = (place, name) => document.querySelector(`${place} [data-axis="${idOf.get(name)}"]`);

  document.querySelector('#groups [open] details').open = true;
  for (const place of ['#groups svg', '#groups table', '#transforms', '#loops']) {
    send('mouseover', axisIn(place, 'T2_2[1]'));
    expect(`group from ${place}`, texts('#groups [open] .axis.lit').join() === 'T2_2[1],T2[1]');
    expect(`cells from ${place}`, axisIn('#transforms', 'T2[1]').matches('.lit') &&
      !axisIn('#transforms', 'T4[1]').matches('.lit'));
    expect(`script from ${place}`, texts('#script .lit').join() === 'propagate T4,inline_most');
    const lines = texts('#kernel .lit');
    expect(`kernel from ${place}`, lines.some(line => line.startsWith('for (')) &&
      lines.some(line => line.includes('T2_2 = ')) && !lines.some(line => line.includes('T4[')));
    send('mouseover', document.querySelector('h1'));
    expect(`unlit after ${place}`, all('.lit').length === 0);
  }
  send('click', axisIn('#groups svg', 'T4[0]'));
  send('mouseover', document.querySelector('h1'));
  expect('a click keeps it lit', texts('#script .lit').includes('parallelize T4 0 BIDx'));

  function luminance(colour) {
    const [r, g, b] = colour.match(/[\d.]+/g).map(value => (value / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  }
  const paper = getComputedStyle(document.body).backgroundColor;
  expect('the theme', (luminance(paper) < 0.2) === isDark);
  for (const picture of all('figure svg')) {
    const fills = [...picture.querySelectorAll('rect')]
      .map(shape => ({box: shape.getBBox(), colour: getComputedStyle(shape).fill}))
      .filter(({colour}) => colour.startsWith('rgb('));
    for (const text of picture.querySelectorAll('text, tspan')) {
      const {x, y, width, height} = text.getBBox();
      const under = fills.findLast(({box}) => box.x <= x + 1 && x + width - 4 <= box.x + box.width &&
        box.y <= y + height / 2 && y + height / 2 <= box.y + box.height);
      const ratio = luminance(getComputedStyle(text).fill) / luminance(under?.colour ?? paper);
      if (width > 0 && /\w/.test(text.textContent))
        expect(`contrast of ${text.textContent}`, Math.max(ratio, 1 / ratio) >= 4);
    }
  }

  expect('nine sections', all('nav a').length === 9 && all('.refusal').length === 0);
  expect('nothing fetched', performance.getEntriesByType('resource').length === 0 &&
    all('[src], link, [*|href]:not([href^="#"])').length === 0);
  expect('text stays text', document.querySelector('h1').textContent === '<i>&amp;"\\' &&
    texts('#script li').at(-1).includes('</script><i>&amp;') && all('i').length === 0);
  document.title = `${isDark ? 'dark' : 'light'}: ${failures.slice(0, 9).join('; ') || 'all held'}`;
})();
