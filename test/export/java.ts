import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { fetchDistribution, fetchJars } from '../../src/sandbox/artemis/downloads.ts';
import { compileJava, jdkTool, SHORT_RUN_FLAGS } from '../../src/sandbox/java.ts';
import type { ArtemisVersion } from '../support/servers.ts';

// One document a line in, one verdict a line out. Text travels as the base64 of its UTF-16 units, to stay exact.
const SOURCE = `
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import javax.xml.XMLConstants;
import javax.xml.transform.stream.StreamSource;
import javax.xml.validation.*;

public class Files {
  public static void main(String[] args) throws Exception {
    Validator validator = args[0].equals("xsd") ? validator() : null;
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      InputStream file = new ByteArrayInputStream(Base64.getDecoder().decode(line));
      List<String> texts = args[0].equals("properties") ? entries(file) : errors(validator, file);
      System.out.println("verdict " + String.join(",", texts.stream().map(Files::encoded).toList()));
    }
  }

  static Validator validator() throws Exception {
    // The schema of a whole file imports the other two by relative paths, but one is in another jar.
    StreamSource[] schemas = List.of("configuration", "jms", "server").stream()
      .map(name -> new StreamSource(Files.class.getResource("/schema/artemis-" + name + ".xsd").toString()))
      .toArray(StreamSource[]::new);
    return SchemaFactory.newInstance(XMLConstants.W3C_XML_SCHEMA_NS_URI).newSchema(schemas).newValidator();
  }

  static List<String> errors(Validator validator, InputStream file) {
    try {
      if (validator == null) parse(file);
      else validator.validate(new StreamSource(file));
      return List.of();
    } catch (Exception failure) {
      return List.of(String.valueOf(failure.getCause() == null ? failure : failure.getCause()));
    }
  }

  // By reflection, so that one compiled class serves both versions.
  static void parse(InputStream file) throws Exception {
    Class<?> parser = Class.forName("org.apache.activemq.artemis.core.deployers.impl.FileConfigurationParser");
    parser.getMethod("parseMainConfig", InputStream.class).invoke(parser.getConstructor().newInstance(), file);
  }

  static List<String> entries(InputStream file) throws IOException {
    Properties properties = new Properties();
    properties.load(file);
    List<String> texts = new ArrayList<>();
    properties.forEach((key, value) -> texts.addAll(List.of((String) key, (String) value)));
    return texts;
  }

  static String encoded(String text) {
    ByteBuffer bytes = ByteBuffer.allocate(text.length() * 2).order(java.nio.ByteOrder.LITTLE_ENDIAN);
    bytes.asCharBuffer().put(text);
    return "=" + Base64.getEncoder().encodeToString(bytes.array());
  }
}`;

async function ask(mode: string, classPath: string[], files: string[]): Promise<string[][]> {
  const path = [await compileJava('files', { 'Files.java': SOURCE }, '.'), ...classPath].join(delimiter);
  const run = promisify(execFile)(jdkTool('java'), [...SHORT_RUN_FLAGS, '-cp', path, 'Files', mode], {
    maxBuffer: 2 ** 26,
  });
  run.child.stdin.end(files.map((file) => `${Buffer.from(file).toString('base64')}\n`).join(''));
  const lines = (await run).stdout.match(/(?<=^verdict ).*/gm) ?? [];
  return lines.map((line) =>
    (line.match(/[^,]+/g) ?? []).map((text) => Buffer.from(text.slice(1), 'base64').toString('utf16le')),
  );
}

async function errorsFrom(mode: string, version: ArtemisVersion, documents: string[]): Promise<(string | null)[]> {
  const jars = version === '2.40.0' ? join((await fetchDistribution()).home, 'lib') : await fetchJars({});
  return (await ask(mode, [join(jars, '*')], documents)).map(([error]) => error ?? null);
}

/** For each document, what this version's own XSD has against it, or null. */
export const schemaErrors = (version: ArtemisVersion, documents: string[]) => errorsFrom('xsd', version, documents);

/** The same from the broker's parser, which checks ranges that the XSD does not. It takes a `core` element. */
export const parserErrors = (version: ArtemisVersion, documents: string[]) => errorsFrom('parser', version, documents);

/** Each file as java.util.Properties reads it. */
export async function loadProperties(files: string[]): Promise<Record<string, string>[]> {
  return (await ask('properties', [], files)).map((texts) =>
    Object.fromEntries(texts.flatMap((text, index) => (index % 2 === 0 ? [[text, texts[index + 1]]] : []))),
  );
}
