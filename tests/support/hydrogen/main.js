// The whole of Hydrogen, for the homeserver that the page's address names.
import * as sdk from "hydrogen-view-sdk";

const platform = new sdk.Platform({
  container: document.body,
  config: { defaultHomeServer: new URLSearchParams(location.search).get("homeserver") },
  assetPaths: {
    serviceWorker: "sw.js",
    worker: "assets/main.js",
    downloadSandbox: "assets/download-sandbox.html",
    olm: { wasm: "olm/olm.wasm", wasmBundle: "olm/olm.js", legacyBundle: "olm/olm_legacy.js" },
  },
});
await platform.init();
const navigation = sdk.createNavigation();
platform.setNavigation(navigation);
const urlRouter = sdk.createRouter({ navigation, history: platform.history });
urlRouter.attach();
const features = await sdk.FeatureSet.load(platform.settingsStorage);
const root = new sdk.RootViewModel({ platform, navigation, urlRouter, features });
await root.load();
platform.createAndMountRootView(root);
