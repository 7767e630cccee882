<script>
  import { postEvent, registerTool } from "appduct";
  import { startAutosave } from "../autosave";

  let count = $state(0);
  const flush = startAutosave();
  registerTool({ name: "save", description: "A tool.", handler: () => flush("SECRET_SVELTE", count) });
  postEvent("mounted");
</script>

<button onclick={() => count++}>Count {count}</button>
