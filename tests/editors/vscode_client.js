// vscode_client.js ADAPTER PROGRAM SOURCE LINE: VS Code's own test client sets a logpoint, and prints what it saw.
"use strict";
const { DebugClient } = require("@vscode/debugadapter-testsupport");

async function main(adapter, program, path, line) {
  const client = new DebugClient("sh", adapter, "lineprobe");
  const hits = [];
  const expand = async ({ variablesReference }) => (await client.variablesRequest({ variablesReference })).body.variables;

  client.defaultTimeout = 60000;
  client.on("output", ({ body }) => body.line && hits.push(body));
  await client.start();
  await Promise.all([
    client.waitForEvent("initialized"),
    client.initializeRequest({ clientID: "vscode", adapterID: "lineprobe", pathFormat: "path" }),
  ]);
  await client.launchRequest({ program, args: ["3"] });
  const set = await client.setBreakpointsRequest({
    source: { path },
    breakpoints: [{ line: Number(line), condition: "number > 0", logMessage: "{number} of {parcel->size}" }],
  });
  const refusal = await client.pauseRequest({ threadId: 1 }).catch((error) => error.message);

  await Promise.all([client.waitForEvent("terminated"), client.configurationDoneRequest()]);
  const children = await expand(hits[0]);
  const names = (await expand(children[0])).map(({ name }) => name);

  await client.stop();
  console.log(JSON.stringify({ point: set.body.breakpoints[0], hits, children: children.length, names, refusal }));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
