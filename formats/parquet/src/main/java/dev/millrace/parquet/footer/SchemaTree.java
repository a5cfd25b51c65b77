package dev.millrace.parquet.footer;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;

/// Reads the elements of a footer, which are a tree in depth-first order.
final class SchemaTree {
  private static final int DEEPEST = 100;

  /// Where an element lies in the tree. [Node] explains the levels.
  private record Place(String path, int nesting, int slot, int depth, int defined) {
    Place below(SchemaElement element) {
      if (nesting == DEEPEST) {
        throw new DataException(
            "the schema is nested deeper than the limit of " + DEEPEST + " levels");
      }
      return new Place(
          nesting == 0 ? element.name : path + "." + element.name,
          nesting + 1,
          slot,
          depth,
          defined + (element.repetition_type == FieldRepetitionType.OPTIONAL ? 1 : 0));
    }

    Place ofItems() {
      return new Place(path, nesting + 1, defined + 1, depth + 1, defined + 1);
    }
  }

  private final List<SchemaElement> elements;
  private final boolean bySpark;
  private int at;

  /// The number of leaves that have been read.
  int leaves;

  SchemaTree(List<SchemaElement> elements, boolean bySpark) {
    this.elements = elements;
    this.bySpark = bySpark;
  }

  /// Returns the file's columns.
  List<Node> read() {
    return children(next(), new Place("", 0, 0, 0, 0));
  }

  private SchemaElement peek() {
    if (at == elements.size()) {
      throw new DataException("the footer is damaged: its schema ends too soon");
    }
    return elements.get(at);
  }

  private SchemaElement next() {
    SchemaElement element = peek();
    at++;
    return element;
  }

  private static boolean isRepeated(SchemaElement element) {
    return element.repetition_type == FieldRepetitionType.REPEATED;
  }

  private static boolean isMap(SchemaElement element) {
    return element.converted_type == ConvertedType.MAP
        || element.converted_type == ConvertedType.MAP_KEY_VALUE
        || (element.logicalType != null && element.logicalType.isSetMAP());
  }

  private static boolean isList(SchemaElement element) {
    return element.converted_type == ConvertedType.LIST
        || (element.logicalType != null && element.logicalType.isSetLIST());
  }

  private List<Node> children(SchemaElement group, Place place) {
    var nodes = new ArrayList<Node>();
    for (int i = 0; i < group.num_children; i++) {
      nodes.add(field(place));
    }
    return nodes;
  }

  /// A repeated field that no list wraps is a list by itself.
  private Node field(Place parent) {
    SchemaElement element = next();
    Place place = parent.below(element);
    return isRepeated(element)
        ? nested(element, Kind.LIST, place, List.of(value(element, place.ofItems())))
        : value(element, place);
  }

  private Node value(SchemaElement element, Place place) {
    if (element.num_children <= 0) {
      if (element.type == null) {
        throw new DataException(
            "the footer is damaged: the column '" + place.path + "' has no type");
      }
      var leaf =
          new Leaf(
              place.path,
              leaves++,
              element.type,
              LeafTypes.widthOf(element),
              place.defined,
              place.depth);
      return new Node(
          fieldOf(element, LeafTypes.of(element, bySpark)),
          place.slot,
          place.depth,
          place.defined,
          List.of(),
          leaf,
          idOf(element));
    }
    if (element.num_children > 1 || !(isList(element) || isMap(element)) || !isRepeated(peek())) {
      return nested(element, Kind.STRUCT, place, children(element, place));
    }
    SchemaElement repeated = next();
    Place items = place.ofItems();
    if (isMap(element) && repeated.num_children == 2) {
      return nested(
          element,
          Kind.MAP,
          place,
          List.of(nested(repeated, Kind.STRUCT, items, children(repeated, items))));
    }
    // The repeated group only wraps the item. In older files it is the item itself.
    boolean wraps =
        repeated.num_children == 1
            && !repeated.name.equals("array")
            && !repeated.name.equals(element.name + "_tuple")
            && !isRepeated(peek());
    return nested(
        element, Kind.LIST, place, List.of(wraps ? field(items) : value(repeated, items)));
  }

  private static Node nested(SchemaElement element, Kind kind, Place place, List<Node> children) {
    return new Node(
        fieldOf(element, ColumnType.nested(kind, 0, children.stream().map(Node::field).toList())),
        place.slot,
        place.depth,
        place.defined,
        children,
        null,
        idOf(element));
  }

  private static Field fieldOf(SchemaElement element, ColumnType type) {
    return Field.of(
        element.name,
        type,
        element.repetition_type == FieldRepetitionType.OPTIONAL ? Nulls.SOME : Nulls.NEVER);
  }

  private static int idOf(SchemaElement element) {
    return element.isSetField_id() ? element.field_id : -1;
  }
}
