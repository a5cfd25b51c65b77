package dev.millrace.iceberg;

import dev.millrace.error.DataException;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.SessionCatalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.apache.iceberg.rest.RESTUtil;

/// Asks a REST catalog for a table's metadata.
final class RestCatalog {
  private static final Pattern ADDRESS =
      Pattern.compile("(https?://[^/@?]+(?:/[^?]*)?)/([^/?]+\\.[^/?]+)(?:\\?warehouse=(.+))?");

  private static final Map<String, String> FROM_ENVIRONMENT =
      Map.of(
          "ICEBERG_TOKEN",
          "token",
          "ICEBERG_CREDENTIAL",
          "credential",
          "ICEBERG_OAUTH2_SERVER_URI",
          "oauth2-server-uri",
          "ICEBERG_SCOPE",
          "scope");

  private RestCatalog() {}

  static TableFiles.Opened load(String path) throws IOException {
    Matcher parts = ADDRESS.matcher(path.substring(IcebergFormat.CATALOG.length()));
    if (!parts.matches()) {
      throw new DataException(
          "a catalog's table is written iceberg+https://HOST/PATH/NAMESPACE.TABLE, and perhaps ?warehouse=NAME. Its token goes in ICEBERG_TOKEN");
    }
    var settings =
        new HashMap<>(Map.of("uri", parts.group(1), "rest-metrics-reporting-enabled", "false"));
    Optional.ofNullable(parts.group(3))
        .ifPresent(warehouse -> settings.put("warehouse", warehouse));
    FROM_ENVIRONMENT.forEach((variable, setting) ->
        Optional.ofNullable(System.getenv(variable))
            .ifPresent(value -> settings.put(setting, value)));
    try (var catalog =
        new RESTSessionCatalog(
            all ->
                HTTPClient.builder(all)
                    .uri(all.get("uri"))
                    .withHeaders(RESTUtil.configHeaders(all))
                    .build(),
            (_, _) -> new TableFiles("", ""))) {
      catalog.initialize("millrace", settings);
      var table =
          (HasTableOperations)
              catalog.loadTable(
                  SessionCatalog.SessionContext.createEmpty(),
                  TableIdentifier.parse(parts.group(2)));
      TableMetadata metadata = table.operations().current();
      return new TableFiles.Opened(
          metadata, new TableFiles(metadata.location(), metadata.location()));
    }
  }
}
