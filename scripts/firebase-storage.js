// Serves the storage emulator of Google's firebase-tools on loopback: node firebase-storage.js PREFIX PORT
// Its own command line would download a jar, so only its HTTP application is started.
const [prefix, port] = process.argv.slice(2);
const part = (name) => require(`${prefix}/node_modules/firebase-tools/lib/emulator/${name}`);

const projectId = "demo-millrace";
const emulator = new (part("storage").StorageEmulator)({
  projectId, host: "127.0.0.1", port: Number(port), auto_download: false, rules: [],
});
part("registry").EmulatorRegistry.set("storage", emulator);
part("storage/server").createApp(projectId, emulator).then((app) => app.listen(Number(port), "127.0.0.1"));
