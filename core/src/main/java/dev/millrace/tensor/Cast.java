package dev.millrace.tensor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.error.DataException;
import dev.millrace.tensor.ColumnType.Kind;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/// Converts a column to the type of `field`, which names it in errors.
record Cast(Field field) {
  private static final int MICROSECOND_DIGITS = 6;

  Column to(Column column, ColumnType type) {
    Kind from = column.type.kind();
    Kind kind = type.kind();
    if (column.type.equals(type)) {
      return column;
    }
    if (from == Kind.NULL) {
      return Column.nulls(type, column.length);
    }
    if (kind.isList()) {
      return toLists(from.isList() ? column : inLists(column), type);
    }
    if (from.isList()) {
      return to(single(column), type);
    }
    if (from.isNested() || kind.isNested()) {
      return nested(column, type);
    }
    if (isText(kind) && (from == Kind.DECIMAL || from == Kind.UINT64)) {
      return numbers(column, type);
    }
    if (isText(from) != isText(kind)
        || (kind.isTemporal() && kind != from && (from != Kind.DATE || kind != Kind.TIMESTAMP))) {
      throw refusal(column);
    }
    boolean sameBits = isText(kind) || (from == kind && column.type.scale() == type.scale());
    return sameBits
        ? new Column(type, column.length, column.values, column.offsets, column.validity, List.of())
        : numbers(column, type);
  }

  private static boolean isText(Kind kind) {
    return kind.isString() && kind != Kind.DECIMAL;
  }

  private DataException refusal(Column column) {
    return new DataException(
        "'"
            + field.name()
            + "' is "
            + column.type
            + " here, which cannot be read as "
            + field.type());
  }

  private Column nested(Column column, ColumnType type) {
    if (column.type.kind() != type.kind()) {
      throw refusal(column);
    }
    if (type.kind() == Kind.MAP) {
      return Column.lists(
              type,
              column.length,
              to(column.children.getFirst(), type.item().type()),
              column.offsets)
          .withValidity(column.validity);
    }
    var own = new Schema(column.type.children());
    List<Column> fields =
        type.children().stream()
            .map(child ->
                own.indexOf(child.name()) < 0
                    ? Column.nulls(child.type(), column.length)
                    : to(column.children.get(own.indexOf(child.name())), child.type()))
            .toList();
    return Column.nested(type, column.length, fields).withValidity(column.validity);
  }

  /// Returns each value that is not null as a list of one.
  private static Column inLists(Column column) {
    var offsets = new int[column.length + 1];
    for (int row = 0; row < column.length; row++) {
      offsets[row + 1] = offsets[row] + (column.isNull(row) ? 0 : 1);
    }
    int[] rows = IntStream.range(0, column.length).filter(row -> !column.isNull(row)).toArray();
    Column items =
        column.validity == null
            ? column
            : new Gather(new int[rows.length], rows, null, rows.length).from(new Column[] {column});
    return Column.lists(column.type.inList(), column.length, items, offsets)
        .withValidity(column.validity);
  }

  /// Returns the one item of each list. An empty list is a null.
  private Column single(Column lists) {
    Column items = lists.children.getFirst();
    var sources = new int[lists.length];
    var rows = new int[lists.length];
    for (int row = 0; row < lists.length; row++) {
      int count = lists.start(row + 1) - lists.start(row);
      if (count > 1) {
        throw wrongCount(count);
      }
      sources[row] = count == 0 || lists.isNull(row) ? 1 : 0;
      rows[row] = sources[row] == 1 ? 0 : lists.start(row);
    }
    return new Gather(sources, rows, null, rows.length)
        .from(new Column[] {items, Column.nulls(items.type, 1)});
  }

  private DataException wrongCount(int count) {
    return new DataException(
        "'"
            + field.name()
            + "' has "
            + count
            + " value(s) here, which does not fit "
            + field.feature().map(Object::toString).orElseGet(field.type()::toString));
  }

  private Column toLists(Column lists, ColumnType type) {
    Column items = lists.children.getFirst();
    ColumnType item = type.item().type();
    // A flat list may hold the values of several dimensions.
    Shape folded = items.type.kind().isList() ? Shape.SCALAR : item.shape();
    int[] offsets = lists.offsets;
    if (lists.type.kind() == Kind.FIXED_LIST || folded.rank() > 0) {
      offsets = new int[lists.length + 1];
      for (int row = 0; row < lists.length; row++) {
        int count = lists.start(row + 1) - lists.start(row);
        if (folded.size() == 0 || count % folded.size() != 0) {
          throw wrongCount(count);
        }
        offsets[row + 1] = offsets[row] + count / folded.size();
      }
    }
    Column cast = folded.rank() > 0 ? folded(items, item, offsets[lists.length]) : to(items, item);
    if (type.kind() == Kind.LIST) {
      Column same = Column.lists(type, lists.length, cast, offsets).withValidity(lists.validity);
      // A null fixed list has items, and a null list must have none.
      return lists.type.kind() == Kind.FIXED_LIST && lists.validity != null
          ? same.withNullsFrom(Column.nulls(type, 1))
          : same;
    }
    for (int row = 0; row < lists.length; row++) {
      if (offsets[row + 1] - offsets[row] != type.size() && !lists.isNull(row)) {
        throw wrongCount(lists.start(row + 1) - lists.start(row));
      }
    }
    Column whole =
        (long) lists.length * type.size() == cast.length
            ? cast
            : withRoomForNulls(lists, cast, offsets, type);
    return Column.nested(type, lists.length, List.of(whole)).withValidity(lists.validity);
  }

  private Column folded(Column flat, ColumnType type, int rows) {
    return type.kind() != Kind.FIXED_LIST
        ? to(flat, type)
        : Column.nested(type, rows, List.of(folded(flat, type.item().type(), rows * type.size())));
  }

  /// A null fixed list still has its items.
  private static Column withRoomForNulls(
      Column lists, Column items, int[] offsets, ColumnType type) {
    int rows = lists.length;
    var all =
        new Gather(
            new int[rows],
            new int[rows],
            new int[rows],
            Gather.holdable((long) rows * type.size()));
    Arrays.setAll(all.sources(), row -> lists.isNull(row) ? 1 : 0);
    Arrays.setAll(all.starts(), row -> lists.isNull(row) ? 0 : offsets[row]);
    Arrays.fill(requireNonNull(all.lengths()), type.size());
    return all.from(
        new Column[] {items, new ColumnBuilder(items.type, type.size()).build(type.size())});
  }

  private Column numbers(Column column, ColumnType type) {
    var out = new ColumnBuilder(type, column.length);
    for (int row = 0; row < column.length; row++) {
      if (!column.isNull(row) && !store(column, row, out)) {
        throw new DataException(
            "'"
                + field.name()
                + "' is "
                + column.get(row)
                + " here, which "
                + type
                + " cannot hold"
                + (column.type.kind() == Kind.DECIMAL || column.type.kind() == Kind.UINT64
                    ? "; it can be read as text"
                    : ""));
      }
    }
    return out.build(column.length).withValidity(column.validity);
  }

  private static boolean store(Column column, int row, ColumnBuilder out) {
    Kind from = column.type.kind();
    Kind kind = out.type().kind();
    try {
      if (from.isFloat()) {
        return kind != Kind.DECIMAL && out.setDouble(row, PlainValues.floating(column, row));
      }
      if (from == Kind.DECIMAL || from == Kind.UINT64 || kind == Kind.DECIMAL) {
        return storeExact(PlainValues.exact(column, row), row, out);
      }
      long value = PlainValues.integer(column, row);
      if (from == Kind.DATE && kind == Kind.TIMESTAMP) {
        return out.setLong(
            row,
            Math.multiplyExact(
                TimeUnit.DAYS.toSeconds(value), PlainValues.powerOfTen(out.type().scale())));
      }
      int digits =
          !from.isTemporal() || from == Kind.DATE
              ? 0
              : (kind == from ? out.type().scale() : MICROSECOND_DIGITS) - column.type.scale();
      return out.setLong(
          row,
          digits == 0
              ? value
              : digits > 0
                  ? Math.multiplyExact(value, PlainValues.powerOfTen(digits))
                  : Math.floorDiv(value, PlainValues.powerOfTen(-digits)));
    } catch (ArithmeticException _) {
      return false;
    }
  }

  private static boolean storeExact(BigDecimal value, int row, ColumnBuilder out) {
    if (out.type().kind().isString()) {
      byte[] bytes =
          out.type().kind() == Kind.DECIMAL
              ? value.setScale(out.type().scale()).unscaledValue().toByteArray()
              : value.toPlainString().getBytes(UTF_8);
      out.setBytes(row, bytes, 0, bytes.length);
      return true;
    }
    return out.type().kind().isFloat()
        ? out.setDouble(row, value.doubleValue())
        : out.setLong(row, value.longValueExact());
  }
}
