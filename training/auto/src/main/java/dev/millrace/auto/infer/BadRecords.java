package dev.millrace.auto.infer;

import dev.millrace.Dataset;

/// Passes over bad records, or does not.
public interface BadRecords {
  BadRecords FAIL =
      new BadRecords() {
        @Override
        public <T> Dataset<T> handle(Dataset<T> records) {
          return records;
        }
      };

  <T> Dataset<T> handle(Dataset<T> records);
}
