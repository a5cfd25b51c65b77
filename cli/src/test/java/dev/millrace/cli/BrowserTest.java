package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Opens the pages in the headless Chromium that `MILLRACE_CHROMIUM` names.
class BrowserTest {
  private static final String FEATURE = "<img src=x onerror=document.title=1>";
  private static final String CLASS = "<b onclick='x'>&amp;";

  /// Says what the browser has made of the page.
  private static final String PROBE =
      """
      <script>onload = () => document.body.textContent = btoa(unescape(encodeURIComponent(JSON.stringify({
        title: document.title, text: document.body.innerText,
        foreign: document.querySelectorAll('img, b, [src], [href], [onclick]').length,
        drawn: [...document.querySelectorAll('polyline, .bar')].filter(each => each.getBoundingClientRect().width > 0).length,
        ticks: [...document.querySelectorAll('.tick')].map(tick => tick.textContent).join(' '),
        clipped: [...document.querySelectorAll('svg text')].filter(text => { const own = text.getBoundingClientRect(), all = text.closest('svg').getBoundingClientRect(); return own.width > 0 && (own.left < all.left - 1 || own.right > all.right + 1 || own.bottom > all.bottom + 1) }).length,
        cells: [...document.querySelectorAll('.matrix td')].reduce((sum, cell) => sum + Number(cell.innerText), 0),
      }))))</script>
      """;

  @TempDir Path folder;

  private JsonNode open(Path page) throws Exception {
    Path probed = Files.writeString(folder.resolve("probed.html"), Files.readString(page) + PROBE);
    var command =
        new ArrayList<>(
            List.of(
                System.getenv("MILLRACE_CHROMIUM"),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--user-data-dir=" + folder + "/profile",
                "--dump-dom",
                probed.toUri().toString()));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox");
    }
    return new ObjectMapper()
        .readTree(
            Base64.getDecoder()
                .decode(
                    Run.ofProcess(command).ok().out().replaceAll("(?s).*<body>|</body>.*", "")));
  }

  @Test
  void bothPagesDrawTheirChartsAndShowMarkupAsText() throws Exception {
    assumeTrue(System.getenv("MILLRACE_CHROMIUM") != null, "MILLRACE_CHROMIUM is not set");
    Path csv =
        Files.writeString(
            folder.resolve(FEATURE + ".csv"),
            "A private title\n\n"
                + FEATURE
                + ",label\n"
                + ("1," + CLASS + "\n2,plain\n").repeat(50));
    Run.of(
            "train",
            csv,
            "--validation",
            Files.copy(csv, folder.resolve("held-out.csv")),
            "--epochs",
            3,
            "--out",
            folder + "/run")
        .ok();
    JsonNode report = open(folder.resolve("run/report.html"));
    assertThat(report.get("title").asText()).isEqualTo("Millrace training report");
    assertThat(report.get("text").asText())
        .contains(
            FEATURE + "  int64",
            CLASS + "\tplain",
            "waited for input",
            "bottleneck",
            "baseline",
            "Scores for each class")
        .doesNotContain("A private title");
    assertThat(report.get("ticks").asText().split(" ", -1))
        .contains("0.2", "1")
        .allMatch(tick -> tick.replaceAll("^[-0.]+|\\.", "").length() <= 3);
    assertThat(List.of("foreign", "clipped", "cells"))
        .map(key -> report.get(key).asInt())
        .containsExactly(0, 0, 100);
    assertThat(report.get("drawn").asInt()).isGreaterThanOrEqualTo(9);

    Run.of("profile", csv, "--seconds", 0.2, "--html", folder + "/profile.html").ok();
    JsonNode profile = open(folder.resolve("profile.html"));
    assertThat(profile.get("text").asText()).contains(FEATURE, "parse CSV");
    assertThat(profile.get("foreign").asInt()).isZero();
    assertThat(profile.get("drawn").asInt()).isPositive();
  }
}
