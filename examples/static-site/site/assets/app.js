const config = await (await fetch("config.json")).json();
document.querySelector("h1").textContent = `${config.greeting} from ${config.url}`;
