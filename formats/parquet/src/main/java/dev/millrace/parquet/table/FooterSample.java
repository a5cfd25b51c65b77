package dev.millrace.parquet.table;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Footer;
import dev.millrace.parquet.footer.Node;
import dev.millrace.parquet.snapshot.TableFile;
import dev.millrace.tensor.ColumnType;
import dev.millrace.tensor.ColumnType.Kind;
import dev.millrace.tensor.Field;
import dev.millrace.tensor.Field.Nulls;
import dev.millrace.tensor.Schema;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/// What some or all of a snapshot's footers add to its log.
///
/// @param schema the table's, with what is known of its nulls and of its lists' lengths
record FooterSample(Schema schema, List<Footer> footers) {
  /// Of up to so many files, all the footers are read.
  static final int ALL_FOOTERS = 256;

  private static final int SAMPLED = 16;

  static FooterSample of(SnapshotFormat snapshot, List<TableFile> files) {
    int count = files.size() <= ALL_FOOTERS ? files.size() : SAMPLED;
    var footers = new ArrayList<Footer>();
    var damaged = new ArrayList<DataException>();
    snapshot.footers.forEach(
        IntStream.range(0, count)
            .mapToObj(i -> files.get((int) ((long) i * files.size() / count)).file())
            .toList(),
        (_, footer) -> footers.add(footer),
        (_, failure) -> damaged.add(failure));
    if (footers.isEmpty()) {
      throw damaged.getFirst();
    }
    return new FooterSample(
        new Schema(
            snapshot.columns.stream()
                .map(column -> {
                  Field field = column.field();
                  boolean isPartition =
                      files.stream().anyMatch(file -> file.partition().containsKey(field.name()));
                  if (field.type().kind().isNested() || (count == files.size() && !isPartition)) {
                    return refined(
                        field,
                        footers.stream()
                            .map(footer -> footer.find(field.name()).map(Node::field))
                            .filter(found -> found.isPresent() || column.initial() == null)
                            .toList());
                  }
                  return field.nulls() == Nulls.NEVER || snapshot.withNulls.contains(field.name())
                      ? field
                      : field.withNulls(Nulls.UNSEEN);
                })
                .toList()),
        footers);
  }

  private static Field refined(Field field, List<Optional<Field>> stored) {
    ColumnType type = field.type();
    boolean hasNulls =
        stored.stream().anyMatch(each -> each.isEmpty() || each.get().nulls() == Nulls.SOME);
    if (type.kind() == Kind.LIST) {
      List<ColumnType> lists =
          stored.stream()
              .flatMap(Optional::stream)
              .map(Field::type)
              .filter(each -> each.kind().isList())
              .toList();
      int size =
          lists.stream().map(ColumnType::size).distinct().count() == 1
              ? lists.getFirst().size()
              : 0;
      type =
          ColumnType.nested(
              Kind.LIST,
              size,
              List.of(
                  refined(
                      type.item(), lists.stream().map(list -> Optional.of(list.item())).toList())));
    } else if (type.kind() == Kind.STRUCT) {
      type =
          ColumnType.nested(
              Kind.STRUCT,
              0,
              type.children().stream()
                  .map(child ->
                      refined(
                          child,
                          stored.stream()
                              .map(each ->
                                  each.flatMap(struct ->
                                      new Schema(struct.type().children()).find(child.name())))
                              .toList()))
                  .toList());
    }
    return field
        .withType(type)
        .withNulls(
            field.nulls() == Nulls.NEVER ? Nulls.NEVER : hasNulls ? Nulls.SOME : Nulls.UNSEEN);
  }
}
