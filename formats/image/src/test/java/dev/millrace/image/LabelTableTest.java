package dev.millrace.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.error.DataException;
import dev.millrace.storage.DataFile;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LabelTableTest {
  @TempDir Path folder;

  private ImageFolder labelled(String table, String... images) {
    Stream.of(images)
        .forEach(name -> DataFile.of(folder.resolve("train/" + name)).write(new byte[1]));
    DataFile.of(folder.resolve("labels.csv")).write(table.getBytes(UTF_8));
    return ImageFolder.of(folder + "/train").withLabels(folder + "/labels.csv", "kind");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s.jpg", "train/%s.jpg", "C:\\data\\train\\%s.jpg"})
  void imagesAreFoundByStemNameOrPath(String form) {
    ImageFolder images =
        labelled(
            "n,kind,id\n5,10,"
                + form.replace("%s", "002")
                + "\n6,9,"
                + form.replace("%s", "001")
                + "\n",
            "001.jpg",
            "002.jpg",
            "003.jpg");
    assertThat(images.classes()).containsExactly("9", "10");
    assertThat(images.dataset().map(row -> row.get(ImageFolder.LABEL).get()).toList())
        .containsExactly(0L, 1L);
  }

  @Test
  void whatCannotBeMatchedIsRefusedAtItsLine() {
    assertThatThrownBy(() -> labelled("id,kind\n1,a\n1,b\n", "1.jpg", "2.jpg").classes())
        .isInstanceOf(DataException.class);
    assertThatThrownBy(() -> labelled("id,kind\n1,a\n2,\n"))
        .hasMessageContainingAll("labels.csv, line 3", "missing");
    assertThatThrownBy(() -> labelled("id,kind\nx,a\ny,b\n")).hasMessageContaining("no column");
    assertThatThrownBy(() -> labelled("id,other,kind\n1,2,a\n2,1,b\n"))
        .hasMessageContainingAll("[id, other]", "--file-column");
    assertThatThrownBy(() -> labelled("id,kind\n1,a\n2,b\n", "2.png"))
        .hasMessageContainingAll("line 3", "several images");
  }
}
