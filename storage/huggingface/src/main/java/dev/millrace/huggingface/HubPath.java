package dev.millrace.huggingface;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.error.StorageException;
import dev.millrace.storage.remote.Location;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// A file or a folder in a repository of data.
///
/// @param root the key as it was written, up to `path`
record HubPath(String root, String repository, String revision, String path) {
  private static final Pattern FORM =
      Pattern.compile(
          "(([\\w-][\\w.-]*/[\\w-][\\w.-]*)(?:@(refs/(?:convert/\\w+|pr/\\d+)|[^/]+))?)(?:/(.*))?",
          Pattern.DOTALL);

  static HubPath of(Location location) {
    Matcher parts = FORM.matcher(location.key());
    if (!location.bucket().equals("datasets") || !parts.matches()) {
      throw new StorageException(
          location.toString(),
          "a path on the Hub is hf://datasets/OWNER/NAME, and then perhaps @REVISION and /PATH",
          null);
    }
    return new HubPath(
        parts.group(1) + "/",
        parts.group(2),
        URLDecoder.decode(requireNonNullElse(parts.group(3), "main").replace("+", "%2B"), UTF_8),
        requireNonNullElse(parts.group(4), ""));
  }

  static String escaped(String part) {
    return URLEncoder.encode(part, UTF_8).replace("+", "%20");
  }
}
