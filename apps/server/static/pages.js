const REFRESH_MS = 1000;
/** A page that is slow to make is asked for less often, by this many times what it took. */
const REST_FACTOR = 4;

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
// `fetch` refuses an address that holds a user name and password, as the page's own may.
const send = (path, options) => fetch(new URL(path, location.origin), options);

async function load(path) {
  const reply = await send(path).catch(() => null);
  // A page about a mistake in its address has such a status every time.
  one('#offline').hidden = [200, 400, 404].includes(reply?.status);
  return reply?.ok ? new DOMParser().parseFromString(await reply.text(), 'text/html') : null;
}

let refreshes = 0;
/** Each live part as the server last gave it. The page's own copy differs once a section is unfolded. */
const given = new Map(all('[data-live]').map(({ id, outerHTML }) => [id, outerHTML]));

/** Replaces only the live parts that have changed, and keeps the keyboard's place, the scrolling and the folds in them. */
async function refresh() {
  const turn = ++refreshes;
  const page = await load(location.pathname + location.search);
  if (!page || turn !== refreshes) return;
  for (const part of all('[data-live]')) {
    const fresh = page.getElementById(part.id);
    if (!fresh || fresh.outerHTML === given.get(part.id)) continue;
    given.set(part.id, fresh.outerHTML);
    for (const [at, { open }] of all('details', part).entries())
      all('details', fresh)[at]?.toggleAttribute('open', open);
    const stops = 'a, button, [tabindex]';
    const focused = all(stops, part).indexOf(document.activeElement);
    const scrolled = all('.scroll', part).map(({ scrollLeft }) => scrollLeft);
    part.replaceWith(fresh);
    all(stops, fresh)[focused]?.focus({ preventScroll: true });
    for (const [at, box] of all('.scroll', fresh).entries()) box.scrollLeft = scrolled[at] ?? 0;
  }
}

async function keepFresh() {
  const started = performance.now();
  try {
    if (!document.hidden && one('[data-live="true"]')) await refresh();
  } finally {
    setTimeout(keepFresh, Math.max(REFRESH_MS, REST_FACTOR * (performance.now() - started)));
  }
}

let edits = 0;

/** The reply to a form is a page to go to, or feedback to show. */
async function post(form, button) {
  const [feedback, asked] = [one('#feedback'), edits];
  button.setAttribute('aria-busy', 'true');
  const body = new FormData(form, button);
  const reply = await send(form.getAttribute('action'), { method: 'POST', body }).catch(() => null);
  button.removeAttribute('aria-busy');
  if (reply?.redirected) return location.assign(reply.url);
  if (asked !== edits) return;
  const isOurs = reply?.headers.get('content-type')?.startsWith('text/html');
  feedback.innerHTML = isOurs
    ? await reply.text()
    : '<p class="notice problem">That could not be sent. Reload the page and try again.</p>';
  feedback.scrollIntoView({ block: 'nearest' });
  if (order) markAskedFields(feedback);
  await refresh();
}

/** Goes on with a search that ran out of time, until the page is full or the record has ended. */
async function fill() {
  for (let link = one('[data-fill]'); link; link = one('[data-fill]')) {
    if (all('#predictions tbody').length >= Number(link.dataset.fill)) return;
    link.setAttribute('aria-busy', 'true');
    const page = await load(link.getAttribute('href'));
    if (!page) return link.removeAttribute('aria-busy');
    one('#predictions').append(...all('#predictions tbody', page));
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

// A run may have been retried or priced while the reader was elsewhere.
document.addEventListener('visibilitychange', () => {
  if (!document.hidden && one('[data-live]:not(#holdups)')) refresh();
});

// A page that the browser has kept whole still holds what was chosen for the next one.
addEventListener('pageshow', ({ persisted }) => {
  if (persisted) for (const form of all('form:not([method=post])')) form.reset();
});

// Back must find the list as it was left. The server would give only the start of a long search, or newer rows.
function keepResults() {
  const results = one('#results');
  const focused = all('a', results).indexOf(document.activeElement);
  history.replaceState({ results: results.innerHTML, focused }, '');
}

function restoreResults() {
  const [{ type }] = performance.getEntriesByType('navigation');
  if (type !== 'back_forward' || !history.state?.results) return;
  one('#results').innerHTML = history.state.results;
  all('#results a')[history.state.focused]?.focus({ preventScroll: true });
}

const order = one('#order');

function unfold(control) {
  control.closest('details')?.toggleAttribute('open', true);
}

/** A message names the fields that would settle it, in curly quotes. Those are brought out and marked. */
function markAskedFields(feedback) {
  for (const label of all('label', order)) {
    const isAsked = feedback.textContent.toLowerCase().includes(`“${label.htmlFor.replace('_', ' ')}”`);
    label.parentElement.classList.toggle('asked', isAsked);
    if (isAsked) unfold(label);
  }
  // Where nothing could be read, the field is the only way on.
  if (!one('.estimate')) one('.asked :is(input, select)')?.focus();
}

if (order) {
  // An estimate holds only for the form as it was.
  order.addEventListener('input', () => {
    edits++;
    one('#feedback').replaceChildren();
  });
  order.addEventListener('invalid', ({ target }) => unfold(target), { capture: true });
  // After Back, a browser fills the form again but folds it up, which would hide what is about to be sent.
  addEventListener('pageshow', () =>
    setTimeout(() => [...order.elements].filter(({ value }) => value).map(unfold)),
  );
}

// An address to share has no empty filters.
one('.filters')?.addEventListener('formdata', ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === '') formData.delete(name);
});

if (one('#results')) {
  restoreResults();
  one('#predictions').addEventListener('click', ({ target }) => {
    const link = target.closest('tbody')?.querySelector('a');
    if (target.closest('a') || !link || !getSelection().isCollapsed) return;
    link.focus({ preventScroll: true });
    link.click();
  });
  addEventListener('click', ({ target }) => target.closest('a, button') && keepResults());
}

addEventListener('keydown', (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey || target.matches('input, select, textarea')) return;
  const rows = all('#predictions a');
  const at = rows.indexOf(target);
  const next = { '/': one('#q'), j: rows[at + 1], k: rows[at - 1] }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

// A prompt ends with its question, which matters more than the text before it.
addEventListener(
  'toggle',
  ({ target }) => {
    const prompt = one('.prompt', target);
    prompt?.scrollTo(0, prompt.scrollHeight);
  },
  { capture: true },
);

setTimeout(keepFresh, REFRESH_MS);
fill();
