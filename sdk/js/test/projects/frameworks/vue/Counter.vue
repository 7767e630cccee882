<script setup lang="ts">
import { postEvent, registerTool } from "appduct";
import { ref } from "vue";
import { startAutosave } from "../autosave";

const count = ref<number>(0);
const flush = startAutosave();
registerTool({ name: "save", description: "A tool.", handler: () => flush("SECRET_VUE", count.value) });
postEvent("mounted");
</script>

<template>
  <button @click="count++">Count {{ count }}</button>
</template>
