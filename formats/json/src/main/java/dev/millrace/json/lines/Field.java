package dev.millrace.json.lines;

import dev.millrace.tensor.Feature;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// One key in the tree of a line's keys.
final class Field {
  /// Its name, with those of the objects above it.
  final String name;

  final Map<String, Field> children = new LinkedHashMap<>();

  /// The number of its feature, or -1.
  int feature = -1;

  /// The numbers of its own feature and of all those below it.
  final List<Integer> features = new ArrayList<>();

  /// Whether it is known, but is not to be read.
  boolean leftOut;

  private final boolean isRoot;

  private Field(String name, boolean isRoot) {
    this.name = name;
    this.isRoot = isRoot;
  }

  /// Returns the tree of `features`, in which the fields called `leftOut` are marked.
  static Field treeOf(List<Feature<?>> features, Collection<String> leftOut) {
    var root = new Field("", true);
    for (int i = 0; i < features.size(); i++) {
      root.add(features.get(i).name(), List.of(i)).feature = i;
    }
    leftOut.forEach(name -> root.add(name, List.of()).leftOut = true);
    return root;
  }

  private Field add(String path, List<Integer> numbers) {
    Field field = this;
    for (String key : path.split("\\.", Line.DEEPEST)) {
      String full = field.nameOf(key);
      field = field.children.computeIfAbsent(key, _ -> new Field(full, false));
      field.features.addAll(numbers);
    }
    return field;
  }

  String nameOf(String key) {
    return isRoot ? key : name + "." + key;
  }

  /// Returns the field of a key. A key with dots in it stands for the same field as nested objects
  /// do.
  @Nullable Field child(String key) {
    Field found = children.get(key);
    int dot = found == null ? key.indexOf('.') : -1;
    Field first = dot < 0 ? null : children.get(key.substring(0, dot));
    return first == null ? found : first.child(key.substring(dot + 1));
  }
}
