package dev.millrace.loader.tokens;

/// The places of a document from `from` to before `to`. The last may be its separator.
record Slice(Slab slab, int document, int from, int to) {
  int size() {
    return to - from;
  }
}
