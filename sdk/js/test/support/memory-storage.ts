/** Stands in for AsyncStorage. */
export function memoryStorage() {
  const items = new Map<string, string>();
  return {
    items,
    getItem: (key: string) => Promise.resolve(items.get(key) ?? null),
    setItem: (key: string, value: string) => Promise.resolve(items.set(key, value)),
    removeItem: (key: string) => Promise.resolve(items.delete(key)),
  };
}
