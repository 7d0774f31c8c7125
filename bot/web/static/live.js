// Keeps a run's page up to date. Only the sections that changed are replaced, and what was unfolded stays so.
const served = new Map([...document.querySelectorAll("[data-live]")].map((each) => [each.id, each.innerHTML]));

function update(page) {
  for (const section of page.querySelectorAll("[data-live]")) {
    if (served.get(section.id) === section.innerHTML) continue;
    served.set(section.id, section.innerHTML);
    for (const fold of section.querySelectorAll("details[id]")) {
      fold.open = document.getElementById(fold.id)?.open ?? fold.open;
    }
    document.getElementById(section.id).replaceWith(section);
  }
  document.body.dataset.refresh = page.body.dataset.refresh;
}

async function refresh() {
  try {
    if (document.hidden) return;
    const reply = await fetch(location.href);
    if (reply.ok) update(new DOMParser().parseFromString(await reply.text(), "text/html"));
    else if (reply.status < 500) location.reload();
  } catch {
    // The App may be restarting.
  } finally {
    schedule();
  }
}

function schedule() {
  const seconds = Number(document.body.dataset.refresh);
  if (seconds) setTimeout(refresh, seconds * 1000);
}

schedule();
