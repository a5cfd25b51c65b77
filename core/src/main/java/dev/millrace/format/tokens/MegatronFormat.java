package dev.millrace.format.tokens;

import dev.millrace.codec.bytes.Content;
import dev.millrace.error.DataException;
import dev.millrace.error.Origin;
import dev.millrace.format.FileSet;
import dev.millrace.format.Format;
import dev.millrace.format.Table;
import dev.millrace.storage.DataFile;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/// Megatron's indexed data sets: a `.bin` of tokens, with an `.idx` beside it that says where each
/// document is.
public final class MegatronFormat implements Format {
  /// Called by the service loader.
  public MegatronFormat() {}

  @Override
  public String name() {
    return "megatron";
  }

  private static DataFile beside(DataFile file, String suffix) {
    return file.sibling(file.name().replaceFirst("\\.(bin|idx)$", "") + suffix);
  }

  private static boolean isIndex(byte[] head) {
    return Arrays.equals(Arrays.copyOf(head, MegatronIndex.MAGIC.length), MegatronIndex.MAGIC);
  }

  @Override
  public Match match(DataFile file, byte[] head) {
    if (!file.name().endsWith(".bin")) {
      return isIndex(head) ? Match.CERTAIN : Match.NONE;
    }
    DataFile index = beside(file, ".idx");
    if (index.isFile() && isIndex(Content.headIfReadable(index, MegatronIndex.MAGIC.length))) {
      return Match.CERTAIN;
    }
    // The reader then says how to read a flat file.
    return new String(head, StandardCharsets.ISO_8859_1).chars().anyMatch(c -> c < '\t')
        ? Match.LIKELY
        : Match.NONE;
  }

  @Override
  public boolean hasUsualName(DataFile file) {
    return file.name().endsWith(".bin") && beside(file, ".idx").isFile();
  }

  @Override
  public Table open(FileSet files) {
    return new TokenTable(
        files.files().stream()
            .map(file ->
                file.name().endsWith(".idx") ? beside(file, ".bin").list().getFirst() : file)
            .distinct()
            .toList()) {
      @Override
      Ranges open(DataFile file) {
        DataFile index = beside(file, ".idx");
        if (!index.isFile()) {
          throw new DataException(
              "there is no "
                  + index.name()
                  + " beside it, as Megatron writes one. If it is a flat file of tokens, name their type as the format: uint16, uint32 or int32",
              Origin.ofFile(file.path()),
              null,
              null);
        }
        return new MegatronIndex(index, file.stat().size());
      }
    };
  }
}
