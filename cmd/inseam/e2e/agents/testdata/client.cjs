// Calls tools with one of the official TypeScript clients, and prints the results.
// Usage: client.cjs v1|v2|v2-stateless ENDPOINT TOKEN CALLS
"use strict";

/** @typedef {{name: string, arguments: Record<string, unknown>}} Call */

/**
 * @param {string} generation
 * @param {URL} endpoint
 * @param {string} token
 * @returns {Promise<import("@modelcontextprotocol/client").Client>}
 */
async function connect(generation, endpoint, token) {
  const { Client, StreamableHTTPClientTransport } =
    generation === "v1"
      ? {
          ...require("@modelcontextprotocol/sdk/client/index.js"),
          ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
        }
      : require("@modelcontextprotocol/client");
  const options = generation === "v2-stateless" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(endpoint, { requestInit }));
  return client;
}

/** @returns {Promise<void>} */
async function main() {
  const [generation, endpoint, token, script] = process.argv.slice(2);
  const client = await connect(generation, new URL(endpoint), token);
  /** @type {Record<string, unknown>} */
  const report = { tools: (await client.listTools()).tools, instructions: client.getInstructions() };
  for (const call of /** @type {Call[]} */ (JSON.parse(script))) {
    const result = await client.callTool(call);
    report[call.name] = result.isError ? result.content[0].text : result.structuredContent;
  }
  await client.close();
  console.log(JSON.stringify(report));
}

main();
