const form = document.querySelector('#order');
const outcome = document.querySelector('#outcome');

function unfold(control) {
  const fold = control.closest('details');
  if (fold) fold.open = true;
}

// A message names the fields that would settle it, in curly quotes. Those are brought out and marked.
new MutationObserver(() => {
  if (!outcome.hasChildNodes()) return;
  for (const label of form.querySelectorAll('label')) {
    const isAsked = outcome.textContent.includes(`“${label.textContent}”`);
    label.parentElement.classList.toggle('asked', isAsked);
    if (isAsked) unfold(label);
  }
  // Where nothing could be read, the field is the only way on.
  if (!outcome.querySelector('.estimate')) form.querySelector('.asked :is(input, select)')?.focus();
}).observe(outcome, { childList: true });

// After Back, a browser fills the form again but folds it up, which would hide what is about to be sent.
addEventListener('pageshow', () =>
  setTimeout(() => {
    for (const control of form.elements) if (control.value) unfold(control);
  }),
);

form.addEventListener('invalid', ({ target }) => unfold(target), { capture: true });
