import { createRoot } from "react-dom/client";
import Cart from "./Cart.jsx";

createRoot(document.querySelector("main")).render(<Cart />);
