package dev.millrace.format.table;

import java.lang.ref.SoftReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/// Keeps values while the heap has room. No two threads make the same one.
public final class SoftCache<K, V> {
  private static final class Slot<V> {
    final ReentrantLock lock = new ReentrantLock();
    SoftReference<V> value = new SoftReference<>(null);
  }

  private final Map<K, Slot<V>> slots = new ConcurrentHashMap<>();

  public V get(K key, Supplier<V> maker) {
    Slot<V> slot = slots.computeIfAbsent(key, _ -> new Slot<>());
    slot.lock.lock();
    try {
      V value = slot.value.get();
      if (value == null) {
        value = maker.get();
        slot.value = new SoftReference<>(value);
      }
      return value;
    } finally {
      slot.lock.unlock();
    }
  }
}
