package dev.millrace.parquet.footer;

import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.Field;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A column of a file, or a part of one, with the levels that describe it.
///
/// A leaf's levels give it a value wherever the definition is at least `slot` and the repetition at
/// most `depth`. That value is null if the definition is under `defined`.
///
/// @param children a list's item, a map's entry or a struct's fields
/// @param leaf null if it has children
/// @param id the number by which a table knows it, or -1
public record Node(
    Field field,
    int slot,
    int depth,
    int defined,
    List<Node> children,
    @Nullable Leaf leaf,
    int id) {
  public ColumnType type() {
    return field.type();
  }

  public Stream<Leaf> leaves() {
    return leaf != null ? Stream.of(leaf) : children.stream().flatMap(Node::leaves);
  }

  public Node withField(Field other) {
    return new Node(other, slot, depth, defined, children, leaf, id);
  }

  public Node withChildren(List<Node> others) {
    return new Node(
        field.withType(
            ColumnType.nested(
                type().kind(), type().size(), others.stream().map(Node::field).toList())),
        slot,
        depth,
        defined,
        others,
        leaf,
        id);
  }

  /// Returns a node for each of [Field#parts].
  List<Node> parts() {
    List<Field> fields = field.parts();
    List<Node> inner = type().kind().isList() ? children.getFirst().parts() : children;
    return IntStream.range(0, fields.size())
        .mapToObj(i ->
            (type().kind().isList() ? withChildren(List.of(inner.get(i))) : inner.get(i))
                .withField(fields.get(i)))
        .toList();
  }

  /// Returns the one of `nodes`, or the part of one, that has a name.
  static Optional<Node> find(Map<String, Node> nodes, String name) {
    if (nodes.containsKey(name)) {
      return Optional.of(nodes.get(name));
    }
    for (int dot = name.lastIndexOf('.'); dot >= 0; dot = name.lastIndexOf('.', dot - 1)) {
      Node parent = nodes.get(name.substring(0, dot));
      if (parent != null) {
        return find(
            parent.parts().stream()
                .collect(
                    Collectors.toMap(part -> part.field.name(), part -> part, (first, _) -> first)),
            name);
      }
    }
    return Optional.empty();
  }
}
