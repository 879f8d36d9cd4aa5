/** All that the page has stored, as text; or only one table of its IndexedDB. */
export function storedText(page, table) {
  return page.evaluate(async (only) => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("memferry"));
    const parts = only ? [] : Object.values(localStorage);
    for (const name of only ? [only] : database.objectStoreNames) {
      parts.push(...(await result(database.transaction(name).objectStore(name).getAll())));
    }
    database.close();
    return new Blob(parts).text();
  }, table);
}
