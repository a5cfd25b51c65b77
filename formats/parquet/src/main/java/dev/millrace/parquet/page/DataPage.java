package dev.millrace.parquet.page;

import dev.millrace.error.DataException;
import dev.millrace.parquet.footer.Leaf;
import java.util.function.Supplier;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

/// An open page of data: the decoders of its levels and of its values.
final class DataPage {
  final @Nullable RleDecoder repetitions;
  final @Nullable RleDecoder definitions;

  /// How many of its levels have not been read.
  int left;

  /// The array that it lies in.
  final byte[] bytes;

  private final Supplier<ValueDecoder> opener;
  private @Nullable ValueDecoder values;

  DataPage(
      Leaf leaf, StoredPage page, StoredPage.Plain plain, Supplier<DictionaryPage> dictionary) {
    bytes = plain.rest();
    var rest = new PageBytes(bytes, 0, plain.length());
    DataPageHeader first = page.header().data_page_header;
    DataPageHeaderV2 second = page.header().data_page_header_v2;
    int mostRepetition = leaf.maxRepetition();
    if (page.isVersion2()) {
      var levels = new PageBytes(plain.levels());
      repetitions = levels(levels.part(second.repetition_levels_byte_length), mostRepetition);
      definitions = levels(levels.part(second.definition_levels_byte_length), leaf.maxDefinition());
    } else {
      repetitions = afterLength(rest, first.repetition_level_encoding, mostRepetition);
      definitions = afterLength(rest, first.definition_level_encoding, leaf.maxDefinition());
    }
    Encoding encoding = page.isVersion2() ? second.encoding : first.encoding;
    this.opener = () -> ValueDecoder.of(leaf, encoding, rest, dictionary);
    this.left = page.levels();
  }

  private static @Nullable RleDecoder levels(PageBytes in, int most) {
    return most == 0 ? null : RleDecoder.ofLevels(in, most);
  }

  private static @Nullable RleDecoder afterLength(PageBytes in, Encoding encoding, int most) {
    if (most > 0 && encoding != Encoding.RLE) {
      throw new DataException(
          "a page's levels are encoded as "
              + encoding
              + ", which Millrace does not read; rewrite the file");
    }
    return most == 0 ? null : levels(in.part(in.readInt()), most);
  }

  /// Returns the next `count` values. A page of nulls may have no bytes for values at all, so
  /// `count` must not be 0.
  Object read(int count) {
    if (values == null) {
      values = opener.get();
    }
    return values.read(count);
  }
}
