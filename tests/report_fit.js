// Runs at the end of the report of a large fusion with several kernels. It looks for anything that
// is clipped, tries the zoom and the filter, and leaves its findings in the title.
(() => {
  const failures = [];
  const expect = (what, holds) => holds || failures.push(what);
  const isShown = element => element.getClientRects().length > 0;
  for (const details of all('details'))
    details.open = true;

  function clipped() {
    const found = [];
    for (const pane of all('html, header, main, aside, section, figure, pre, ol, table'))
      if (pane.scrollWidth > pane.clientWidth + 1 || pane.getBoundingClientRect().right > innerWidth + 1)
        found.push(`a ${pane.localName} is too wide`);
    for (const picture of all('figure svg').filter(isShown)) {
      const frame = picture.getBoundingClientRect();
      const scale = frame.width / picture.viewBox.baseVal.width;
      for (const text of picture.querySelectorAll('text')) {
        const box = text.getBoundingClientRect();
        if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 2)
          found.push(`${text.textContent} leaves its picture`);
        if (scale * text.getAttribute('font-size') < 11)
          found.push(`${text.textContent} is too small`);
      }
    }
    return found;
  }
  failures.push(...clipped());
  const first = document.querySelector('figure[data-kernel] svg');
  first.style.cssText = 'max-width: none; width: 3000px';
  expect('a wide picture is noticed', clipped().length > 0);
  first.style.cssText = '';

  const view = first.viewBox.baseVal;
  const whole = view.width;
  const [zoomIn, , fit] = first.parentNode.querySelectorAll('button');
  zoomIn.click();
  first.dispatchEvent(new WheelEvent('wheel', {deltaY: -1, ctrlKey: true}));
  expect('zoom', Math.abs(view.width * 1.5 * 1.2 - whole) < 1);
  const x = view.x;
  first.dispatchEvent(new PointerEvent('pointermove', {buttons: 1, movementX: -30}));
  expect('pan', view.x > x);
  fit.click();
  expect('fit', view.x === 0 && view.width === whole);

  const filter = document.getElementById('filter');
  const shown = selector => all(selector).filter(isShown);
  const entries = () => shown('#kernel li').filter(line => line.textContent.includes('__global__'));
  const kernels = entries().length;
  if (kernels > 1) {
    expect('a choice for each kernel', kernels === filter.options.length - 1);
    filter.value = '2';
    filter.dispatchEvent(new Event('change'));
    expect('one kernel', entries().length === 1 && entries()[0].textContent.includes('fusion_1') &&
      shown('figure[data-kernel]').length > 0 &&
      shown('figure[data-kernel]').every(figure => figure.dataset.kernel === '2') &&
      !/fusion_0/.test(shown('#allocations .answer, #profile .answer').map(a => a.textContent).join()));
  }

  // The script's first line is a comment, so the numbers of lines are not those of statements.
  expect('line numbers', document.querySelector('#script li').value === 2);
  document.title = `${innerWidth} pixels${kernels > 1 ? ', filtered' : ''}: ${[...new Set(failures)].slice(0, 9).join('; ') || 'all held'}`;
})();
