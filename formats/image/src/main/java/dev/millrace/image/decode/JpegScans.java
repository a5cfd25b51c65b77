package dev.millrace.image.decode;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/// Walks through a JPEG's coded data without making pixels, to see whether any of it is lost.
///
/// libjpeg reports only its first warning. After a harmless one, such as a stray byte in the
/// header, it fills in lost data without a word. So such a file is checked here. Arithmetic coding
/// may end early by design, and is passed over.
public final class JpegScans {
  private static final int MOST_SCANS = 500;

  private static final class Component {
    int id;
    int across;
    int down;

    /// For each block, a bit for each coefficient that earlier scans made other than zero.
    long[] nonZero = {};

    /// For each coefficient, the lowest bit that a scan has delivered so far, plus one. It is 0
    /// before the first such scan.
    final int[] known = new int[64];
  }

  /// A component with the tables that it has in one scan.
  private record Member(Component component, JpegBits.Table dc, JpegBits.Table ac) {}

  private final ByteBuffer in;
  private final JpegBits bits;
  private final JpegBits.Table[] tables = JpegBits.standardTables();
  private final List<Component> components = new ArrayList<>();
  private boolean progressive;
  private int height;
  private int width;
  private int restartInterval;
  private int emptyBlocks;

  private JpegScans(byte[] bytes) {
    this.in = ByteBuffer.wrap(bytes);
    this.bits = new JpegBits(in);
  }

  /// Fails if a scan ends early, or holds a code or a restart marker that cannot be there.
  ///
  /// @param maxPixels bounds the memory and the time that a header can ask for
  public static void requireWhole(byte[] bytes, long maxPixels) {
    try {
      new JpegScans(bytes).walk(maxPixels);
    } catch (IndexOutOfBoundsException | BufferUnderflowException _) {
      throw JpegBits.damaged("a segment is cut short, or holds a number that is out of range");
    }
  }

  private void walk(long maxPixels) {
    int scans = 0;
    for (int marker; (marker = bits.nextMarker()) != 0xd9; ) {
      if (marker == 1 || (marker >= 0xd0 && marker <= 0xd8)) {
        continue;
      }
      int length = Math.max(0, in.getChar() - 2);
      ByteBuffer segment = in.slice(in.position(), length);
      in.position(in.position() + length);
      switch (marker) {
        case 0xc0, 0xc1, 0xc2 -> readFrame(segment, marker == 0xc2, maxPixels);
        case 0xc3, 0xc9, 0xca, 0xcb -> {
          return;
        }
        case 0xc4 -> JpegBits.readTables(segment, tables);
        case 0xdd -> restartInterval = segment.getChar();
        case 0xda -> {
          if (++scans > MOST_SCANS) {
            throw JpegBits.damaged("it has over " + MOST_SCANS + " scans");
          }
          walkScan(segment);
        }
        default -> {}
      }
    }
  }

  private void readFrame(ByteBuffer frame, boolean inSteps, long maxPixels) {
    progressive = inSteps;
    height = frame.getChar(1);
    width = frame.getChar(3);
    if (!components.isEmpty() || (long) height * width > maxPixels) {
      throw JpegBits.damaged("it has two frames, or too many pixels");
    }
    frame.position(5);
    for (int count = Objects.checkIndex(frame.get(), 5); count > 0; count--) {
      var component = new Component();
      component.id = frame.get();
      int sampling = frame.getChar() >> 8;
      component.across = Objects.checkIndex((sampling >> 4) - 1, 4) + 1;
      component.down = Objects.checkIndex((sampling & 15) - 1, 4) + 1;
      components.add(component);
    }
  }

  private void walkScan(ByteBuffer header) {
    var members = new ArrayList<Member>();
    var unused = new ArrayList<>(components);
    for (int count = header.get(); count > 0; count--) {
      int id = header.get();
      int chosen = header.get() & 0xff;
      Component component =
          unused.stream()
              .filter(each -> each.id == id)
              .findFirst()
              .orElseThrow(IndexOutOfBoundsException::new);
      unused.remove(component);
      members.add(new Member(component, tables[(chosen >> 4) & 3], tables[4 + (chosen & 3)]));
    }
    int first = progressive ? Objects.checkIndex(header.get(), 64) : 0;
    int last = progressive ? Objects.checkIndex(header.get(), 64) : 63;
    int precision = progressive ? header.get() & 0xff : 0;
    if (progressive) {
      members.forEach(
          member -> advance(member.component, first, last, precision >> 4, precision & 15));
    }
    Component only = members.get(0).component;
    boolean alone = members.size() == 1;
    int mostAcross = components.stream().mapToInt(each -> each.across).max().orElse(1);
    int mostDown = components.stream().mapToInt(each -> each.down).max().orElse(1);
    int units =
        Math.ceilDiv(width * (alone ? only.across : 1), 8 * mostAcross)
            * Math.ceilDiv(height * (alone ? only.down : 1), 8 * mostDown);
    if (first > 0 && only.nonZero.length == 0) {
      only.nonZero = new long[units];
    }
    emptyBlocks = 0;
    for (int unit = 0; unit < units; unit++) {
      if (restartInterval > 0 && unit > 0 && unit % restartInterval == 0) {
        if (bits.nextMarker() != 0xd0 + (unit / restartInterval - 1) % 8) {
          throw JpegBits.damaged("a restart marker is missing");
        }
        emptyBlocks = 0;
      }
      for (Member member : members) {
        for (int block = alone ? 1 : member.component.across * member.component.down;
            block > 0;
            block--) {
          walkBlock(member, unit, first, last, precision >> 4 != 0);
        }
      }
    }
  }

  /// Each scan of a progressive file must go on from the bit at which the last one for its
  /// coefficients ended.
  private static void advance(Component component, int first, int last, int fromBit, int toBit) {
    for (int k = first; k <= last; k++) {
      if (fromBit != Math.max(0, component.known[k] - 1)
          || (first > 0 && component.known[0] == 0)) {
        throw JpegBits.damaged("a scan of the progression is missing");
      }
      component.known[k] = toBit + 1;
    }
  }

  private void walkBlock(Member member, int unit, int first, int last, boolean refining) {
    if (first > 0) {
      long[] nonZero = member.component.nonZero;
      nonZero[unit] =
          refining
              ? refine(member.ac, nonZero[unit], first, last)
              : nonZero[unit] | firstPass(member.ac, first, last);
      return;
    }
    bits.read(refining ? 1 : bits.symbol(member.dc) & 15);
    if (!progressive) {
      var _ = firstPass(member.ac, 1, 63);
    }
  }

  /// Passes over a block's coefficients, and returns a bit for each that is not zero.
  private long firstPass(JpegBits.Table table, int first, int last) {
    long nonZero = 0;
    for (int k = first; k <= last && emptyBlocks == 0; k++) {
      int symbol = bits.symbol(table);
      int zeros = symbol >> 4;
      k += zeros;
      if ((symbol & 15) != 0) {
        bits.read(symbol & 15);
        nonZero |= 1L << Math.min(k, 63);
      } else if (zeros < 15) {
        emptyBlocks = progressive ? (1 << zeros) + bits.read(zeros) : 1;
      }
    }
    emptyBlocks = Math.max(0, emptyBlocks - 1);
    return nonZero;
  }

  /// Passes over a refinement scan of one block. Each coefficient that is already not zero gets one
  /// correction bit. Runs of zeros count only the other coefficients.
  private long refine(JpegBits.Table table, long before, int first, int last) {
    long nonZero = before;
    int k = first;
    for (; k <= last && emptyBlocks == 0; k++) {
      int symbol = bits.symbol(table);
      int zeros = symbol >> 4;
      if ((symbol & 15) == 0 && zeros < 15) {
        emptyBlocks = (1 << zeros) + bits.read(zeros);
        break;
      }
      bits.read((symbol & 15) == 0 ? 0 : 1);
      for (; k <= last && ((nonZero >>> k & 1) != 0 || zeros-- > 0); k++) {
        bits.read((int) (nonZero >>> k & 1));
      }
      nonZero |= (symbol & 15) == 0 ? 0 : 1L << Math.min(k, 63);
    }
    for (; emptyBlocks > 0 && k <= last; k++) {
      bits.read((int) (nonZero >>> k & 1));
    }
    emptyBlocks = Math.max(0, emptyBlocks - 1);
    return nonZero;
  }
}
