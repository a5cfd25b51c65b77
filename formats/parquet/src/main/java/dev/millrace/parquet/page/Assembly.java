package dev.millrace.parquet.page;

import static java.util.Objects.requireNonNull;

import dev.millrace.parquet.footer.Leaf;
import dev.millrace.parquet.footer.Node;
import dev.millrace.tensor.CodedColumn;
import dev.millrace.tensor.Column;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Builds a column from the levels and the values of its leaves.
///
/// @param read gives the rows of each leaf
public record Assembly(Function<Leaf, LeafRows> read) {
  /// Where a node has its values among a leaf's levels.
  ///
  /// @param offsets for a list or a map, where each value's items start
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Slots(int count, long @Nullable [] validity, int[] offsets) {}

  private static final int[] NO_OFFSETS = {};

  /// Returns a column of strings as codes, if it is in no list or struct and has a dictionary.
  public Optional<CodedColumn> coded(Node node) {
    Leaf leaf = node.leaf();
    boolean flat =
        leaf != null
            && !leaf.isList()
            && leaf.maxDefinition() <= node.defined()
            && leaf.maxDefinition() <= 1;
    return flat && node.type().kind().isString()
        ? LeafValues.coded(node.type(), read.apply(requireNonNull(leaf)))
        : Optional.empty();
  }

  public Column of(Node node) {
    Leaf first = firstLeaf(node);
    LeafRows rows = read.apply(first);
    Slots slots = slotsOf(node, first, rows);
    ColumnType type = node.type();
    if (node.leaf() != null) {
      return LeafValues.of(first, type, rows.values(), slots.count, slots.validity);
    }
    List<Column> children = node.children().stream().map(this::of).toList();
    if (type.kind() == Kind.STRUCT) {
      return Column.nested(type, slots.count, children).withValidity(slots.validity);
    }
    ColumnType stored =
        type.kind() == Kind.FIXED_LIST ? ColumnType.nested(Kind.LIST, 0, type.children()) : type;
    return Column.lists(stored, slots.count, children.getFirst(), slots.offsets)
        .withValidity(slots.validity)
        .cast(node.field());
  }

  private static Leaf firstLeaf(Node node) {
    return node.leaf() != null ? node.leaf() : firstLeaf(node.children().getFirst());
  }

  private static Slots slotsOf(Node node, Leaf leaf, LeafRows rows) {
    boolean hasItems = node.leaf() == null && node.type().kind() != Kind.STRUCT;
    int[] definitions = rows.definitions();
    if (definitions == null && (rows.repetitions() == null || node.leaf() != null)) {
      return new Slots(
          node.depth() == 0 ? rows.rows() : rows.levels(),
          node.defined() > 0 ? rows.validity() : null,
          hasItems ? requireNonNull(rows.rowStarts()) : NO_OFFSETS);
    }
    int[] repetitions = rows.repetitions() != null ? rows.repetitions() : repetitionsOf(rows);
    var validity = new long[Math.ceilDiv(rows.levels(), Long.SIZE)];
    var offsets =
        hasItems ? new int[(node.depth() == 0 ? rows.rows() : rows.levels()) + 1] : NO_OFFSETS;
    int count = 0;
    int items = 0;
    for (int level = 0; level < rows.levels(); level++) {
      int definition = definitions == null ? leaf.maxDefinition() : definitions[level];
      if (definition >= node.slot()
          && (repetitions[level] <= node.depth() || node.leaf() != null)) {
        validity[count >>> 6] |= (definition >= node.defined() ? 1L : 0L) << count;
        if (hasItems) {
          offsets[count] = items;
        }
        count++;
      }
      items += definition > node.defined() && repetitions[level] <= node.depth() + 1 ? 1 : 0;
    }
    if (hasItems) {
      offsets[count] = items;
    }
    return new Slots(count, validity, offsets);
  }

  /// In a single list, every level but a row's first repeats it.
  private static int[] repetitionsOf(LeafRows rows) {
    var repetitions = new int[rows.levels()];
    int[] starts = rows.rowStarts();
    for (int row = 0; starts != null && row < rows.rows(); row++) {
      Arrays.fill(repetitions, starts[row] + 1, starts[row + 1], 1);
    }
    return repetitions;
  }
}
