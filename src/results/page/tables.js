// Adds sorting and filtering to the tables, and a button that copies a script. The page is whole without it.
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const collator = new Intl.Collator('en', {numeric: true});

for (const figure of document.querySelectorAll('figure.table')) {
  const table = figure.querySelector('table'), body = table.tBodies[0], rows = [...body.rows];
  if (rows.length < 2) continue;
  const filter = create('input', {type: 'search'}), count = create('span');
  count.setAttribute('role', 'status');
  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const text = row => row.words ??= [...row.cells].map(cell => cell.textContent).join(' ').toLowerCase();
    const shown = document.createDocumentFragment();
    body.textContent = '';
    for (const row of rows) if (words.every(word => text(row).includes(word))) shown.append(row);
    count.textContent = filter.value ? `${shown.children.length} of ${rows.length} rows` : '';
    body.append(shown);
  };
  if (rows.length > 5) {
    const label = create('label', {className: 'filter'});
    label.append('Filter ', filter);
    figure.firstElementChild.after(label, count);
    filter.oninput = show;
  }

  const headings = [...table.tHead.lastElementChild.cells];
  headings.forEach((heading, column) => {
    const isText = heading.classList.contains('text');
    const value = row => row.cells[column].firstChild?.textContent ?? '';
    const button = create('button', {type: 'button'});
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      // Names sort upward first, and figures downward. A row without a figure stays at the end.
      const before = heading.getAttribute('aria-sort');
      const sign = (before ? before === 'descending' : isText) ? 1 : -1;
      for (const other of headings) other.removeAttribute('aria-sort');
      heading.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
      for (const row of rows) row.key = isText ? value(row) : parseFloat(value(row));
      rows.sort((a, b) => isText ? sign * collator.compare(a.key, b.key)
                                 : isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key) || 0);
      show();
    };
  });
}

for (const listing of navigator.clipboard ? document.querySelectorAll('.listing pre') : []) {
  const button = create('button', {type: 'button', className: 'copy', textContent: 'Copy'});
  button.onclick = () => navigator.clipboard.writeText(listing.textContent).then(() => button.textContent = 'Copied');
  listing.before(button);
}
