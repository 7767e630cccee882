// A failed request leads to an error in rendering, which a boundary catches.
// Logs: upstream is down
// Logs: RangeError: no total (in <Total>)
import { Component, useEffect, useState } from "react";

class Boundary extends Component {
  state = {};
  static getDerivedStateFromError = (error) => ({ error });
  componentDidCatch = () => setTimeout(() => console.log("done"), 100);
  render = () => this.state.error?.message ?? this.props.children;
}

function Total() {
  const [status, setStatus] = useState();
  useEffect(() => {
    const controller = new AbortController();
    fetch(`${globalThis.API}/total`, { signal: controller.signal }).then(
      (response) => setStatus(response.status),
      (error) => console.info(error.name),
    );
    return () => controller.abort();
  }, []);
  if (status) throw new RangeError("no total");
  return "Loading";
}

export default function App() {
  return (
    <Boundary>
      <Total />
    </Boundary>
  );
}
