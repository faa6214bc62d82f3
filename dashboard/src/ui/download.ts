/** Saves a file. Its type is never one that a browser would show, so that no content becomes a page. */
export function download(name: string, ...content: BlobPart[]): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(content, { type: 'application/octet-stream' }));
  link.download = name.replace(/[^\p{L}\p{N}._-]+/gu, '_');
  link.click();
  // The browser opens the file after the click has returned.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
