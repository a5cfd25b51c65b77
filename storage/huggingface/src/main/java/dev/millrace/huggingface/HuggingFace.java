package dev.millrace.huggingface;

import dev.millrace.storage.RemoteOptions;
import dev.millrace.storage.Storage;
import dev.millrace.storage.StorageProvider;
import dev.millrace.storage.remote.RemoteStorage;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// The Hugging Face Hub. With this module present, `hf://datasets/OWNER/NAME[@REVISION]/PATH` just
/// works.
///
/// It takes the settings of the Hub's own client: `HF_ENDPOINT`, `HF_HUB_OFFLINE`, and `HF_TOKEN`
/// or the token that `hf auth login` has stored.
public final class HuggingFace implements StorageProvider {
  private static final Map<String, Storage> SHARED = new ConcurrentHashMap<>();

  /// Called by the service loader.
  public HuggingFace() {}

  @Override
  public String scheme() {
    return "hf";
  }

  @Override
  public Storage storage() {
    return SHARED.computeIfAbsent(scheme(), _ -> storageOf(System.getenv()));
  }

  static Storage storageOf(Map<String, String> variables) {
    RemoteOptions options = RemoteOptions.fromEnvironment();
    return new RemoteStorage(new HubStore(new HubClient(variables, options)), options);
  }
}
