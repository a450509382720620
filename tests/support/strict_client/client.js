// A client that talks only to cross-signed devices, on the crypto library that Element uses.
//
//   node client.js HOMESERVER USER DEVICE      (the access token is in MATRIX_TOKEN)
//
// Each line of input is a request in JSON, and gets one line of JSON in answer:
//   {"room": ID, "say": TEXT, "to": [USER...]}   encrypts and sends a message
//     and with "type" and "content", that event in its place
//   {"room": ID, "read": USER}                   waits for that user's next message
//   {"room": ID, "history": true}                the keys that it would give to someone it invites
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import * as sdk from "@matrix-org/matrix-sdk-crypto-wasm";

const [homeserver, me, device] = process.argv.slice(2);
const users = (ids) => ids.map((id) => new sdk.UserId(id));

async function call(method, path, body) {
  const response = await fetch(`${homeserver}/_matrix/client/v3/${path}`, {
    method,
    body,
    headers: { Authorization: `Bearer ${process.env.MATRIX_TOKEN}` },
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${text}`);
  return text;
}

await sdk.initAsync();
const machine = await sdk.OlmMachine.initialize(new sdk.UserId(me), new sdk.DeviceId(device));

const ENDPOINTS = {
  [sdk.RequestType.KeysUpload]: "keys/upload",
  [sdk.RequestType.KeysQuery]: "keys/query",
  [sdk.RequestType.KeysClaim]: "keys/claim",
  [sdk.RequestType.SignatureUpload]: "keys/signatures/upload",
};

async function perform(request) {
  if (!request) return;
  const answer =
    request.type === sdk.RequestType.ToDevice
      ? await call("PUT", `sendToDevice/${request.event_type}/${request.txn_id}`, request.body)
      : await call("POST", ENDPOINTS[request.type], request.body);
  if (request.id) await machine.markRequestAsSent(request.id, request.type, answer);
}

let since = "";
const unread = [];

async function sync(timeout) {
  const news = JSON.parse(await call("GET", `sync?timeout=${timeout}${since}`));
  since = `&since=${news.next_batch}`;
  await machine.receiveSyncChanges(
    JSON.stringify(news.to_device?.events ?? []),
    new sdk.DeviceLists(users(news.device_lists?.changed ?? []), []),
    new Map(Object.entries(news.device_one_time_keys_count ?? {})),
  );
  for (const [room, { timeline }] of Object.entries(news.rooms?.join ?? {})) {
    const sealed = timeline.events.filter((event) => event.type === "m.room.encrypted");
    unread.push(...sealed.map((event) => ({ room, event })));
  }
  for (const request of await machine.outgoingRequests()) await perform(request);
}

async function say({ room, say: body, to, type = "m.room.message", content }) {
  await machine.updateTrackedUsers(users(to));
  await sync(0);
  await perform(await machine.getMissingSessions(users(to)));
  const settings = new sdk.EncryptionSettings();
  settings.sharingStrategy = sdk.CollectStrategy.identityBasedStrategy();
  for (const request of await machine.shareRoomKey(new sdk.RoomId(room), users(to), settings)) {
    await perform(request);
  }
  const plain = JSON.stringify(content ?? { msgtype: "m.text", body });
  const sealed = await machine.encryptRoomEvent(new sdk.RoomId(room), type, plain);
  const path = `rooms/${encodeURIComponent(room)}/send/m.room.encrypted/${randomUUID()}`;
  return JSON.parse(await call("PUT", path, sealed));
}

async function read({ room, read: sender }) {
  const find = () => unread.findIndex((each) => each.room === room && each.event.sender === sender);
  while (find() < 0) await sync(1000);
  const [{ event }] = unread.splice(find(), 1);
  const strictly = new sdk.DecryptionSettings(sdk.TrustRequirement.CrossSigned);
  const opened = await machine.decryptRoomEvent(JSON.stringify(event), new sdk.RoomId(room), strictly);
  return JSON.parse(opened.event).content;
}

async function history({ room }) {
  const bundle = await machine.buildRoomKeyBundle(new sdk.RoomId(room));
  return JSON.parse(new TextDecoder().decode(sdk.Attachment.decrypt(bundle)));
}

await sync(0);
const identity = await machine.bootstrapCrossSigning(true);
await perform(identity.uploadKeysRequest);
await call("POST", "keys/device_signing/upload", identity.uploadSigningKeysRequest.body);
await perform(identity.uploadSignaturesRequest);
console.log("{}");

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const act = "say" in request ? say : "read" in request ? read : history;
  const answer = await act(request).catch((error) => ({
    error: error.description ?? String(error),
  }));
  console.log(JSON.stringify(answer));
}
