type Found = [path: string, file: File];

async function filesIn(entry: FileSystemEntry): Promise<Found[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Found[][] = [];
  // Each call gives only some of the entries.
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return found.flat();
    found.push(...(await Promise.all(some.map(filesIn))));
  }
}

/** With the paths that choosing a folder gives. No file is opened. Call it during the event, after which the items are gone. */
export async function droppedFiles({ items }: DataTransfer): Promise<Found[]> {
  const found = [...items].map((item): Found[] | Promise<Found[]> => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (!entry?.isDirectory) return file ? [[file.name, file]] : [];
    return filesIn(entry).catch(() => {
      throw new Error(
        `The folder ${entry.name} cannot be read whole. Choose it, or drop only the files that are needed.`,
      );
    });
  });
  return (await Promise.all(found)).flat();
}
