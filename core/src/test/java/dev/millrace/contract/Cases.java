package dev.millrace.contract;

import static dev.millrace.Parallelism.AUTOTUNE;
import static dev.millrace.tensor.Feature.int64;

import dev.millrace.Dataset;
import dev.millrace.Enumerated;
import dev.millrace.Pair;
import dev.millrace.Parallelism;
import dev.millrace.Pure;
import dev.millrace.Remainder;
import dev.millrace.engine.random.Keys;
import dev.millrace.tensor.Feature;
import dev.millrace.tensor.LongTensor;
import dev.millrace.tensor.Row;
import dev.millrace.tensor.UInt8Tensor;
import dev.millrace.tfrecord.Examples;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongToIntFunction;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/// One row for each operator: a dataset built on a given input, and the same on a plain list.
final class Cases {
  /// An operator over a dataset of longs.
  record Case(
      String name, Function<Dataset<Long>, Dataset<?>> build, Function<List<Long>, List<?>> naive) {
    @Override
    public String toString() {
      return name;
    }
  }

  static final Feature<LongTensor> X = int64("x");

  private Cases() {}

  static Row row(long x) {
    return Row.of(X, LongTensor.scalar(x));
  }

  static List<Long> longs(long from, long to) {
    return LongStream.range(from, to).boxed().toList();
  }

  private static <T> Function<List<Long>, List<?>> each(Function<Long, T> function) {
    return list -> list.stream().map(function).toList();
  }

  private static Function<List<Long>, List<?>> keep(Predicate<Long> predicate) {
    return list -> list.stream().filter(predicate).toList();
  }

  private static <T> List<List<T>> groups(List<T> list, int size) {
    return list.stream().gather(Gatherers.windowFixed(size)).toList();
  }

  private static List<Long> twice(List<Long> list) {
    return Collections.nCopies(2, list).stream().flatMap(List::stream).toList();
  }

  private static List<Long> inner(long x) {
    return longs(100 * x, 100 * x + x % 5);
  }

  private static Dataset<Long> innerDataset(long x) {
    return Dataset.range(100 * x, 100 * x + x % 5);
  }

  static <T> List<T> interleaved(List<List<T>> inputs, int cycle, int block) {
    var out = new ArrayList<T>();
    var waiting = new ArrayDeque<>(inputs);
    var slots = new ArrayList<Iterator<T>>(Collections.nCopies(cycle, null));
    for (int turn = 0;
        !waiting.isEmpty() || slots.stream().anyMatch(Objects::nonNull);
        turn = (turn + 1) % cycle) {
      if (slots.get(turn) == null && !waiting.isEmpty()) {
        slots.set(turn, waiting.removeFirst().iterator());
      }
      for (int taken = 0; taken < block && slots.get(turn) != null; taken++) {
        if (slots.get(turn).hasNext()) {
          out.add(slots.get(turn).next());
        } else {
          slots.set(turn, null);
        }
      }
    }
    return out;
  }

  static <T> List<T> shuffled(List<T> list, int size, long seed, long epochKey) {
    long key = Keys.of(0, seed, epochKey, 0);
    var buffer = new ArrayList<>(list.subList(0, Math.min(size, list.size())));
    var out = new ArrayList<T>();
    for (int next = buffer.size(); !buffer.isEmpty(); next++) {
      int slot = Keys.below(key, out.size(), buffer.size());
      out.add(buffer.set(slot, next < list.size() ? list.get(next) : buffer.getLast()));
      if (next >= list.size()) {
        buffer.removeLast();
      }
    }
    return out;
  }

  private static List<List<Long>> windows(
      List<Long> list, int size, int shift, int stride, boolean drop) {
    return IntStream.iterate(0, i -> i < list.size(), i -> i + shift)
        .mapToObj(first ->
            IntStream.iterate(first, i -> i < list.size(), i -> i + stride)
                .limit(size)
                .mapToObj(list::get)
                .toList())
        .filter(window -> !drop || window.size() == size)
        .toList();
  }

  private static List<List<Long>> grouped(
      List<Long> list, ToLongFunction<Long> key, LongToIntFunction size) {
    var out = new ArrayList<List<Long>>();
    var open = new TreeMap<Long, List<Long>>();
    for (Long x : list) {
      long k = key.applyAsLong(x);
      open.computeIfAbsent(k, _ -> new ArrayList<>()).add(x);
      if (open.get(k).size() == size.applyAsInt(k)) {
        out.add(open.remove(k));
      }
    }
    out.addAll(open.values());
    return out;
  }

  private static Row ones(long length, long width) {
    return Row.of(
        X, LongTensor.wrap(LongStream.range(0, width).map(i -> i < length ? 1 : 0).toArray()));
  }

  private static List<List<Row>> padded(List<List<Long>> groups) {
    return groups.stream()
        .map(group ->
            group.stream()
                .map(x -> ones(x % 7, group.stream().mapToLong(y -> y % 7).max().orElseThrow()))
                .toList())
        .toList();
  }

  private static byte[] example(long x) {
    return Examples.toBytes(row(x));
  }

  /// A case whose order has no simpler description, and is held equal across configurations.
  private static Case random(String name, Function<Dataset<Long>, Dataset<?>> build) {
    return new Case(name, build, null);
  }

  static List<Case> all() {
    long epoch = Keys.of(0);
    return List.of(
        new Case("map", d -> d.map(x -> 2 * x), each(x -> 2 * x)),
        new Case("map in parallel", d -> d.map(x -> 2 * x, AUTOTUNE), each(x -> 2 * x)),
        new Case("map on 3", d -> d.map(x -> 2 * x, 3), each(x -> 2 * x)),
        new Case(
            "maps fused",
            d -> d.map(Pure.of(x -> x + 1)).map(x -> 2 * x, AUTOTUNE).map(x -> x - 1).map(x -> -x),
            each(x -> -2 * x - 1)),
        new Case("filter", d -> d.filter(x -> x % 3 == 1), keep(x -> x % 3 == 1)),
        new Case(
            "flatMap",
            d -> d.flatMap(Cases::innerDataset),
            l -> l.stream().flatMap(x -> inner(x).stream()).toList()),
        new Case(
            "interleave",
            d -> d.interleave(Cases::innerDataset, 3, 2),
            l -> interleaved(l.stream().map(Cases::inner).toList(), 3, 2)),
        new Case(
            "interleave in parallel",
            d -> d.interleave(Cases::innerDataset, AUTOTUNE),
            l -> interleaved(l.stream().map(Cases::inner).toList(), 8, 1)),
        new Case(
            "interleave on 2",
            d -> d.take(5).interleave(x -> Dataset.range(x, 9 + 2 * x), 2, 1, Parallelism.of(2)),
            l -> interleaved(l.stream().limit(5).map(x -> longs(x, 9 + 2 * x)).toList(), 2, 1)),
        new Case("shuffle", d -> d.shuffle(3, 7), l -> shuffled(l, 3, 7, epoch)),
        new Case("shuffleOnce", d -> d.shuffleOnce(5, 7), l -> shuffled(l, 5, 7, 0)),
        new Case("shuffleAll", Dataset::shuffleAll, l -> shuffled(l, l.size(), 0, epoch)),
        new Case("batch", d -> d.batch(4), l -> groups(l, 4)),
        new Case("audit", d -> d.audit(), l -> l),
        random("globalShuffle", d -> d.globalShuffle(3).repeat(2)),
        random("blockShuffle", d -> d.blockShuffle(3, 2).repeat(2)),
        new Case(
            "indexed, then skip",
            d -> d.indexed().skip(3).shard(2, 0),
            keep(x -> x >= 3 && x % 2 == 1)),
        new Case(
            "batch and drop",
            d -> d.map(Cases::row, AUTOTUNE).batch(4, Remainder.DROP),
            l ->
                groups(l.stream().map(Cases::row).toList(), 4).stream()
                    .filter(g -> g.size() == 4)
                    .toList()),
        new Case(
            "batch with a function",
            d -> d.batch(4, List::size),
            l -> groups(l, 4).stream().map(List::size).toList()),
        new Case(
            "parse, shuffle, batch",
            d -> d.map(Cases::example).map(Examples.parser(X)).shuffle(4).batch(3).prefetch(),
            l -> groups(shuffled(l.stream().map(Cases::row).toList(), 4, 0, epoch), 3)),
        new Case(
            "a map that shrinks, then shuffle",
            d ->
                d.map(x -> Examples.toBytes(row(x).with("big", UInt8Tensor.wrap(new byte[4000]))))
                    .map(Examples.parser(X))
                    .shuffle(4)
                    .batch(3),
            l -> groups(shuffled(l.stream().map(Cases::row).toList(), 4, 0, epoch), 3)),
        new Case(
            "paddedBatch",
            d -> d.map(x -> ones(x % 7, x % 7)).paddedBatch(3),
            l -> padded(groups(l, 3))),
        new Case(
            "raggedBatch",
            d -> d.map(x -> ones(x, x)).raggedBatch(3),
            l -> groups(l.stream().map(x -> ones(x, x)).toList(), 3)),
        new Case(
            "bucketBySequenceLength",
            d ->
                d.map(x -> ones(x % 7, x % 7))
                    .bucketBySequenceLength(
                        row -> row.get(X).size(), List.of(2, 5), List.of(3, 2, 4)),
            l ->
                padded(
                    grouped(
                        l,
                        x -> x % 7 < 2 ? 0 : x % 7 < 5 ? 1 : 2,
                        k -> List.of(3, 2, 4).get((int) k)))),
        new Case("unbatch", d -> Dataset.unbatch(d.batch(4)), l -> l),
        new Case("rebatch", d -> Dataset.rebatch(d.batch(4), 3), l -> groups(l, 3)),
        new Case("window", d -> d.window(3, 2), l -> windows(l, 3, 2, 1, false)),
        new Case(
            "window with gaps",
            d -> d.window(2, 5, 3, Remainder.DROP),
            l -> windows(l, 2, 5, 3, true)),
        new Case(
            "groupByWindow",
            d -> d.groupByWindow(x -> x % 3, 3),
            l -> grouped(l, x -> x % 3, _ -> 3)),
        new Case("repeat", d -> d.repeat(2), l -> twice(l)),
        new Case(
            "repeat without end",
            d -> d.repeat().take(30),
            l -> Collections.nCopies(30, l).stream().flatMap(List::stream).limit(30).toList()),
        new Case("take", d -> d.take(9), keep(x -> x < 9)),
        new Case("takeWhile", d -> d.takeWhile(x -> x != 9), keep(x -> x < 9)),
        new Case("skip", d -> d.skip(9), keep(x -> x >= 9)),
        new Case("shard", d -> d.shard(4, 1), keep(x -> x % 4 == 1)),
        new Case("cache", d -> d.cache().repeat(2), l -> twice(l)),
        new Case("prefetch", Dataset::prefetch, l -> l),
        new Case("prefetch 2", d -> d.prefetch(2), l -> l),
        new Case("enumerate", d -> d.enumerate(5), each(x -> new Enumerated<>(x + 5, x))),
        new Case("scan", d -> d.scan(0L, Long::sum), each(x -> x * (x + 1) / 2)),
        new Case(
            "unique",
            d -> d.map(x -> x * x % 11).unique(),
            l -> l.stream().map(x -> x * x % 11).distinct().toList()),
        new Case(
            "zip", d -> Dataset.zip(d, Dataset.counter(0, 2)), each(x -> new Pair<>(x, 2 * x))),
        new Case(
            "concatenate",
            d -> d.concatenate(Dataset.of(-1L, -2L)),
            l -> Stream.concat(l.stream(), Stream.of(-1L, -2L)).toList()),
        new Case(
            "chooseFrom",
            d ->
                Dataset.chooseFrom(List.of(d, Dataset.of(-1L).repeat()), Dataset.range(2).repeat()),
            l -> l.stream().flatMap(x -> Stream.of(x, -1L)).toList()),
        new Case(
            "generator",
            d -> d.take(4).flatMap(x -> Dataset.fromGenerator(() -> inner(x).stream())),
            l -> l.stream().limit(4).flatMap(x -> inner(x).stream()).toList()),
        new Case(
            "tensor slices",
            d -> d.flatMap(x -> Dataset.fromTensorSlices(Row.of(X, LongTensor.of(x, -x)))),
            l -> l.stream().flatMap(x -> Stream.of(row(x), row(-x))).toList()),
        new Case(
            "skipErrors",
            d ->
                d.flatMap(x ->
                    Dataset.of(x).map(y -> y / (y % 4), AUTOTUNE).batch(2).skipErrors(9, _ -> {})),
            l -> l.stream().filter(x -> x % 4 != 0).map(x -> List.of(x / (x % 4))).toList()),
        random("sampleFrom", d -> Dataset.sampleFrom(List.of(d, Dataset.range(-9, 0)), 2, 1)),
        random(
            "mapRandom",
            d -> d.mapRandom((x, random) -> x + random.nextLong(), AUTOTUNE).repeat(2)),
        random("rejectionResample", d -> d.rejectionResample(x -> x % 4 == 0 ? 0 : 1, 0.5, 0.5)),
        random("split", d -> d.split(0.3).train()),
        random(
            "many at once",
            d ->
                d.shuffle(2)
                    .interleave(x -> innerDataset(x).shuffle(2), 2, 1, AUTOTUNE)
                    .map(Pure.of(x -> -x))
                    .shuffle(3)
                    .filter(x -> x % 7 != 0)
                    .batch(3)
                    .repeat(2)
                    .prefetch()));
  }
}
