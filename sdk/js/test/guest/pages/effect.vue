<script setup>
// The effect logs what it later changes, and must run once.
// Logs: items [] {"page": 1, "inner": {"open": false}}
// Logs: Map {"a": 1}
import { reactive, ref, watchEffect } from "vue";

const [items, inner, byId, count] = [reactive([]), reactive({ open: false }), reactive(new Map([["a", 1]])), ref([])];
const runs = ref(0);
let begun = 0;
watchEffect(async () => {
  const plain = { page: 1, inner };
  console.log("items", items, plain);
  console.warn(byId, count);
  plain.page = 2;
  if (++begun > 3) return;
  await fetch(`${API}/ok`);
  items.push("row");
  inner.added = true;
  byId.set("b", 2);
  count.value.push(1);
  runs.value++;
  setTimeout(() => console.log("done"), 100);
});
</script>

<template>{{ runs }} {{ items }}</template>
