import dev.millrace.storage.DataFile;

void main() {
  // Naming an object finds its provider, and makes no request.
  IO.println(Stream.of("gs", "s3").filter(scheme -> DataFile.of(scheme + "://bucket/a").isRemote()).toList());
}
