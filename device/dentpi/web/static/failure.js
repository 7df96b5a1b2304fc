// Asks instead of reloading, because nothing answers while the station restarts.
setInterval(async () => {
  const answer = await fetch("/").catch(() => null);
  if (answer?.ok) location.replace("/");
}, 2000);
