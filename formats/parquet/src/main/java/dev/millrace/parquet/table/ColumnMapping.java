package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Node;
import dev.millrace.parquet.snapshot.TableColumn;
import dev.millrace.tensor.ColumnType.Kind;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/// Finds a table's columns in a file, by their numbers or their stored names, and gives them their
/// present names.
record ColumnMapping(List<TableColumn> columns) {
  Footer applyTo(Footer stored) {
    var named = new LinkedHashMap<String, Node>();
    among(List.copyOf(stored.columns().values()), columns)
        .forEach(node -> named.put(node.field().name(), node));
    return new Footer(named, Set.of(), stored.leafCount(), stored.groups());
  }

  private static List<Node> among(List<Node> nodes, List<TableColumn> wanted) {
    var byId = new HashMap<Integer, Node>();
    var byName = new HashMap<String, Node>();
    nodes.forEach(node -> byName.put(node.field().name().toLowerCase(Locale.ROOT), node));
    nodes.forEach(node -> byName.put(node.field().name(), node));
    nodes.stream().filter(node -> node.id() >= 0).forEach(node -> byId.put(node.id(), node));
    if (byId.isEmpty()
        && !wanted.isEmpty()
        && wanted.stream().allMatch(column -> column.storedNames().isEmpty())) {
      throw new DataException(
          "the table knows its columns by their field ids, and this file has none");
    }
    return wanted.stream()
        .flatMap(column ->
            (column.id() >= 0 && !byId.isEmpty()
                    ? Stream.ofNullable(byId.get(column.id()))
                    : column.storedNames().stream()
                        .flatMap(name -> Stream.of(name, name.toLowerCase(Locale.ROOT)))
                        .flatMap(name -> Stream.ofNullable(byName.get(name)))
                        .limit(1))
                .map(node -> renamed(node, column)))
        .toList();
  }

  private static Node renamed(Node stored, TableColumn column) {
    Kind kind = column.field().type().kind();
    Kind own = stored.type().kind();
    Node node = stored;
    if (kind == Kind.STRUCT && own == Kind.STRUCT) {
      List<Node> fields = among(stored.children(), column.children());
      // Some field must say where the struct is null. No table has one without a name.
      Node any = stored.children().getFirst();
      node =
          stored.withChildren(
              fields.isEmpty() ? List.of(any.withField(any.field().withName(""))) : fields);
    } else if (kind == Kind.LIST && own.isList()) {
      node =
          stored.withChildren(
              List.of(renamed(stored.children().getFirst(), column.children().getFirst())));
    } else if (kind == Kind.MAP && own == Kind.MAP) {
      Node entry = stored.children().getFirst();
      List<TableColumn> pair = column.children().getFirst().children();
      node =
          stored.withChildren(
              List.of(
                  entry.withChildren(
                      List.of(
                          renamed(entry.children().getFirst(), pair.getFirst()),
                          renamed(entry.children().getLast(), pair.getLast())))));
    }
    return node.withField(node.field().withName(column.field().name()));
  }
}
