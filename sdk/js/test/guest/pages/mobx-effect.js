// Logs: state {"count": [Getter]
import { autorun, makeAutoObservable, observable, runInAction } from "mobx";

class Cart {
  total = 0;
  constructor() {
    makeAutoObservable(this);
  }
}
const [state, items, byId, cart] = [observable({ count: 0 }), observable([]), observable(new Map()), new Cart()];
autorun(() => console.log("state", state, items, byId, cart));
for (const change of [() => (state.added = 1), () => items.push(1), () => byId.set("a", 1), () => cart.total++]) {
  runInAction(change);
}
console.log("done");
