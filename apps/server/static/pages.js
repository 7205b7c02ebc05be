const REFRESH_MS = 1000;

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// `fetch` refuses an address that holds a user name and password, as the page's own may.
const send = (path, options) => fetch(new URL(path, location.origin), options);

async function load(path) {
  const reply = await send(path).catch(() => null);
  one('#offline').hidden = Boolean(reply?.ok);
  return reply?.ok ? new DOMParser().parseFromString(await reply.text(), 'text/html') : null;
}

let refreshes = 0;

/** Replaces only the live parts that have changed, and keeps the keyboard's place and the scrolling in them. */
async function refresh() {
  const turn = ++refreshes;
  const page = await load(location.pathname + location.search);
  if (!page || turn !== refreshes) return;
  for (const part of all('[data-live]')) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.isEqualNode(part)) continue;
    const stops = 'a, button, [tabindex]';
    const focused = all(stops, part).indexOf(document.activeElement);
    const scrolled = all('.scroll', part).map(({ scrollLeft }) => scrollLeft);
    part.replaceWith(fresh);
    all(stops, fresh)[focused]?.focus({ preventScroll: true });
    for (const [at, box] of all('.scroll', fresh).entries()) box.scrollLeft = scrolled[at] ?? 0;
  }
}

async function keepFresh() {
  try {
    if (!document.hidden && one('[data-live="true"]')) await refresh();
  } finally {
    setTimeout(keepFresh, REFRESH_MS);
  }
}

let edits = 0;

/** The reply to a form is a page to go to, or an outcome to show. */
async function post(form, button) {
  const [outcome, asked] = [one('#outcome'), edits];
  button.setAttribute('aria-busy', 'true');
  const body = new FormData(form, button);
  const reply = await send(form.getAttribute('action'), { method: 'POST', body }).catch(() => null);
  button.removeAttribute('aria-busy');
  if (reply?.redirected) return location.assign(reply.url);
  if (asked !== edits) return;
  const isOurs = reply?.headers.get('content-type')?.startsWith('text/html');
  outcome.innerHTML = isOurs
    ? await reply.text()
    : '<p class="notice problem">That could not be sent. Reload the page and try again.</p>';
  outcome.scrollIntoView({ block: 'nearest' });
  if (one('[data-live]')) await refresh();
}

/** Goes on with a search that ran out of time, until the page is full or the record has ended. */
async function fill() {
  for (let link = one('[data-fill]'); link; link = one('[data-fill]')) {
    if (all('#verdicts tbody').length >= Number(link.dataset.fill)) return;
    link.setAttribute('aria-busy', 'true');
    const page = await load(link.getAttribute('href'));
    if (!page) return link.removeAttribute('aria-busy');
    one('#verdicts').append(...all('#verdicts tbody', page));
    one('#ending').replaceChildren(...one('#ending', page).childNodes);
  }
}

addEventListener('submit', (event) => {
  if (event.target.method !== 'post') return;
  event.preventDefault();
  if (!event.submitter.hasAttribute('aria-busy')) post(event.target, event.submitter);
});

// By the second click of a double click, another button may lie under the pointer.
addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('button')?.form?.method === 'post') event.preventDefault();
});

// An estimate holds only for the form as it was.
one('#order')?.addEventListener('input', () => {
  edits++;
  one('#outcome').replaceChildren();
});

// An address to share has no empty filters.
one('.filters')?.addEventListener('formdata', ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === '') formData.delete(name);
});

one('#verdicts')?.addEventListener('click', ({ target }) => {
  if (!target.closest('a') && getSelection().isCollapsed) target.closest('tbody')?.querySelector('a').click();
});

addEventListener('keydown', (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.matches('input, select')) return;
  const rows = all('#verdicts a');
  const at = rows.indexOf(target);
  const next = { '/': one('#q'), j: rows[at + 1], k: rows[at - 1] }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// A prompt ends with its question, which matters more than the text before it.
for (const details of all('details:has(.prompt)')) {
  const prompt = one('.prompt', details);
  details.addEventListener('toggle', () => prompt.scrollTo(0, prompt.scrollHeight));
}

setTimeout(keepFresh, REFRESH_MS);
fill();
