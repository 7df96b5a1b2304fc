import { call, reporting } from "./api.js";
import { byId } from "./dom.js";

async function signIn(token) {
  await call("POST", "/sign-in", { token });
  location.replace("/");
}

byId("sign-in")?.addEventListener("submit", reporting(() => signIn(byId("token").value)));
if (byId("sign-in") && location.hash) {
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/sign-in");
  reporting(() => signIn(token))();
}
byId("sign-out")?.addEventListener("click", reporting(async () => {
  await call("POST", "/sign-out");
  location.replace("/sign-in");
}));
