// Medplum's R4 validator and in-memory router, on loopback. Prints its port. GET /Type lists what it holds.
const core = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { FhirRouter, MemoryRepository } = require("@medplum/fhir-router");

for (const name of ["types", "resources"]) core.indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const router = new FhirRouter();
const repository = new MemoryRepository();

async function answer(request) {
  if (request.method === "GET") return repository.searchResources({ resourceType: request.url.slice(1), count: 1000 });
  const body = JSON.parse(Buffer.concat(await request.toArray()));
  const issues = [body, ...body.entry.map((entry) => entry.resource)].flatMap((resource) => core.validateResource(resource));
  // Errors are thrown. Of warnings, one is no fault: the validator does not resolve a reference within the bundle.
  const resolves = (issue) => body.entry.some((entry) => issue.details.text.startsWith(`Invalid reference: got "${entry.fullUrl}"`));
  if (!issues.every(resolves)) throw new Error(JSON.stringify(issues));
  const [outcome, result] = await router.handleRequest({ method: "POST", url: "/", pathname: "", params: {}, query: {}, body, config: { transactions: true } }, repository);
  if (!core.isOk(outcome)) throw new Error(JSON.stringify(outcome));
  return result;
}

const server = require("node:http").createServer((request, response) => answer(request).then(
  (result) => response.end(JSON.stringify(result)),
  (error) => (console.error(error.message), response.writeHead(400).end("{}")),
));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
