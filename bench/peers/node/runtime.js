// The least that runs a handler under the Lambda Runtime API. Lambda's own client for Node.js has a native addon to compile.
const http = require("node:http");
const https = require("node:https");

const { handler } = require(process.argv[2]);
const invocations = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation`;

function call(method, path, body) {
  return new Promise((resolve, reject) => {
    const request = http.request(`${invocations}/${path}`, { method }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("end", () => resolve({ headers: response.headers, body: Buffer.concat(chunks) }));
    });
    request.on("error", reject).end(body);
  });
}

async function serve() {
  for (;;) {
    const { headers, body } = await call("GET", "next");
    const event = JSON.parse(body);
    // CDK's handler drops the port of the ResponseURL, so that port has to be the default.
    https.globalAgent.defaultPort = Number(new URL(event.ResponseURL).port);
    const result = await handler(event, { logStreamName: process.env.AWS_LAMBDA_LOG_STREAM_NAME });
    await call("POST", `${headers["lambda-runtime-aws-request-id"]}/response`, JSON.stringify(result ?? null));
  }
}

serve();
