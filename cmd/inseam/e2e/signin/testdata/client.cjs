// Goes from a bare URL to a search with an official TypeScript client, and through a refresh.
// Usage: client.cjs v1|v2 ENDPOINT REDIRECT_URI
// It prints the URL to approve, reads the URL that the browser came back to, and prints a report.
"use strict";

const { once } = require("node:events");
const { createInterface } = require("node:readline");

const [generation, endpoint, redirectUrl] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport, UnauthorizedError } =
  generation === "v1"
    ? {
        ...require("@modelcontextprotocol/sdk/client/index.js"),
        ...require("@modelcontextprotocol/sdk/client/auth.js"),
        ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      }
    : require("@modelcontextprotocol/client");

/** @type {Record<string, any>} */
const saved = {};

/** @type {import("@modelcontextprotocol/client").OAuthClientProvider} */
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "TypeScript client",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "client_secret_post",
  },
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
  redirectToAuthorization: (url) => console.log(url.href),
};

/** @returns {Promise<void>} */
async function main() {
  const newTransport = () => new StreamableHTTPClientTransport(new URL(endpoint), { authProvider });
  const first = newTransport();
  await new Client({ name: "test", version: "1" }).connect(first).catch((/** @type {Error} */ error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  const [back] = await once(createInterface({ input: process.stdin }), "line");
  const answer = new URL(back).searchParams;
  await first.finishAuth(generation === "v1" ? answer.get("code") : answer);

  const client = new Client({ name: "test", version: "1" });
  await client.connect(newTransport());
  const search = async () => (await client.callTool({ name: "search", arguments: { q: "budget" } })).structuredContent;
  const before = await search();
  const old = saved.tokens;
  await fetch(new URL("/oauth/revoke", endpoint), { method: "POST", body: new URLSearchParams({ token: old.access_token }) });
  const after = await search();
  const { padFolder } = (await client.callTool({ name: "hosts", arguments: {} })).structuredContent;
  await client.close();
  console.log(JSON.stringify({ before, after, padFolder, rotated: saved.tokens.refresh_token !== old.refresh_token }));
}

main();
