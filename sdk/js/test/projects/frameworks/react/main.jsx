import { postEvent } from "appduct";
import { useAppductTool } from "appduct/react";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { startAutosave } from "../autosave";

const flush = startAutosave();

function Counter() {
  const [count, setCount] = useState(0);
  useAppductTool({ name: "save", description: "SECRET_REACT", handler: flush });
  postEvent("rendered");
  return <button onClick={() => setCount(count + 1)}>Count {count}</button>;
}

createRoot(document.getElementById("root")).render(<Counter />);
