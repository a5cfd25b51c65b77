package dev.millrace.parquet.footer;

import dev.millrace.error.DataException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/// A file's columns.
///
/// @param leaves those that tensors can hold, by name
/// @param leftOut what each of the others is, by name
/// @param leafCount the number of all the leaves
public record Schema(Map<String, Leaf> leaves, Map<String, String> leftOut, int leafCount) {
  private static final int DEEPEST = 100;

  /// Reads the elements of a footer, which are a tree in depth-first order.
  static Schema of(List<SchemaElement> elements) {
    var walk = new Walk(elements);
    walk.children(walk.next(), new Place("", 0, 0, 0, null));
    return new Schema(walk.leaves, walk.leftOut, walk.leafCount);
  }

  /// Where an element lies in the tree.
  ///
  /// @param refusal what an element above it is, if tensors cannot hold that
  private record Place(
      String name, int depth, int definition, int itemDefinition, @Nullable String refusal) {
    Place enter(SchemaElement element, boolean named) {
      if (depth == DEEPEST) {
        throw new DataException(
            "the schema is nested deeper than the limit of " + DEEPEST + " levels");
      }
      boolean repeated = isRepeated(element);
      int level =
          definition
              + (repeated || element.repetition_type == FieldRepetitionType.OPTIONAL ? 1 : 0);
      String why =
          refusal != null
              ? refusal
              : isMap(element)
                  ? "a map"
                  : repeated && itemDefinition > 0 ? "a list of lists" : null;
      return new Place(
          !named || refusal != null ? name : depth == 0 ? element.name : name + "." + element.name,
          depth + 1,
          level,
          repeated ? level : itemDefinition,
          why);
    }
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
    return element.num_children == 1
        && (element.converted_type == ConvertedType.LIST
            || (element.logicalType != null && element.logicalType.isSetLIST()));
  }

  private static final class Walk {
    final Map<String, Leaf> leaves = new LinkedHashMap<>();
    final Map<String, String> leftOut = new LinkedHashMap<>();
    int leafCount;
    private final List<SchemaElement> elements;
    private int at;

    Walk(List<SchemaElement> elements) {
      this.elements = elements;
    }

    SchemaElement peek() {
      if (at == elements.size()) {
        throw new DataException("the footer is damaged: its schema ends too soon");
      }
      return elements.get(at);
    }

    SchemaElement next() {
      SchemaElement element = peek();
      at++;
      return element;
    }

    void children(SchemaElement group, Place place) {
      for (int i = 0; i < group.num_children; i++) {
        visit(place, true);
      }
    }

    private void visit(Place parent, boolean named) {
      SchemaElement element = next();
      Place place = parent.enter(element, named);
      if (element.num_children <= 0 && element.type != null) {
        add(element, place);
      } else if (!isList(element) || !isRepeated(peek())) {
        children(element, place);
      } else if (peek().num_children == 1
          && !peek().name.equals("array")
          && !peek().name.equals(element.name + "_tuple")) {
        // The repeated group only wraps the item. In older files it is the item itself.
        visit(place.enter(next(), false), false);
      } else {
        visit(place, false);
      }
    }

    private void add(SchemaElement element, Place place) {
      int index = leafCount++;
      if (place.refusal != null) {
        leftOut.put(place.name, place.refusal);
      } else if (leaves.remove(place.name) != null || leftOut.containsKey(place.name)) {
        leftOut.put(place.name, "the name of two columns");
      } else {
        leaves.put(
            place.name,
            LeafTypes.of(element).at(place.name, index, place.definition, place.itemDefinition));
      }
    }
  }
}
