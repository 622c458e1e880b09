// A server of one file, which a page can make misbehave.

import { createServer } from 'node:http';
import { after } from 'node:test';

/**
 * `PUT /` sets the file, and `GET /NAME` serves it. `POST /MODE` sets how, and answers with the bytes sent since the last.
 * The modes are `ranges`, `whole` for no ranges, `down`, `cut` for half of each body, and `changed` for other bytes.
 */
export async function serveFile() {
  let [file, mode, sent] = [Buffer.alloc(0), 'ranges', 0];
  const server = createServer(async (request, response) => {
    const headers = {
      'access-control-allow-origin': '*',
      'access-control-allow-methods': '*',
      'cache-control': 'no-store',
    };
    const answer = (status, body = '') => response.writeHead(status, headers).end(body);
    if (request.method === 'PUT') file = Buffer.concat(await request.toArray());
    if (request.method === 'POST') {
      answer(200, String(sent));
      [mode, sent] = [request.url.slice(1), 0];
    } else if (request.method !== 'GET') answer(200);
    else if (mode === 'down') answer(503);
    else {
      const range = mode !== 'whole' && /^bytes=(\d+)-(\d+)$/.exec(request.headers.range);
      const body = range ? file.subarray(Number(range[1]), Number(range[2]) + 1) : file;
      sent += body.length;
      response.writeHead(range ? 206 : 200, { ...headers, 'content-length': body.length });
      if (mode === 'cut') response.write(body.subarray(0, body.length >> 1), () => response.destroy());
      else response.end(mode === 'changed' ? body.map((byte) => byte ^ 1) : body);
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
